"""Finds the code that a campaign names, be it a generator, an agent or a simulator.

It is either `installed`, under an entry point, or a `reference` of the form `FILE.py:OBJECT`. `loading`
imports such a file, and `sources` reads it without running it.
"""
