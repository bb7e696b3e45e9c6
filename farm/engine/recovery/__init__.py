"""Sees every run of a job through, whatever is lost on the way, for any track.

A run is carried out in attempts (`attempts`), each of which carries on from what is stored. `runs` is the
state machine that decides what follows when one ends, and `driver` is the loop around it. They reach the
outside only through the two protocols of `ports` and an injected clock, so the same code runs on Ray and in
a seeded simulation of faults. `losses` and `liveness` say when to give up on a process, and
`silence` on a node.
"""
