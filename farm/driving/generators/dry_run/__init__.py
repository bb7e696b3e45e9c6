"""`farm check`: runs a generator briefly in this process, without Ray, to show its author whether it works.

A `rehearsal` is one such run under the real scheduling policy, and `checks` compares several.
"""
