"""The only code that calls beamngpy: one conversation, in the dialect of each of its interfaces.

`common` is the conversation. `flat` speaks to beamngpy 1.24, whose calls all lie on one object, and
`grouped` to 1.29 and later. These modules may run in the simulator's own Python, so they import nothing of
the farm but its errors, and keep to the syntax of Python 3.7.
"""
