"""A stand-in for BeamNG.tech: an executable with its flags and its TCP protocol, and a simple car.

It plays any supported release. Unlike the real 0.26, it listens on loopback only.

It shows that the farm speaks the protocol and survives its faults. It says nothing of how BeamNG.tech drives.
"""
