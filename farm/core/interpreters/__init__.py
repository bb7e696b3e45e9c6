"""Runs code in another Python than the farm's, for libraries that can't be installed beside it.

`finding` locates the interpreter that a `python:` key names, and `packages` makes one for a `pip:` key.
`remote.RemoteObject` builds one object there and calls its methods, each under a deadline. `serving` is the
other end, and `wire` carries values between them.

Only the part that needs the library should live there; the oracle, the loop and supervision stay here. The
other Python, 3.7 or later, imports the farm's modules from this copy's source, but has none of the farm's
dependencies. So what runs there imports only what that Python has, and keeps to its syntax.
"""
