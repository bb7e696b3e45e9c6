"""The one way to run code in another Python: a tool, an agent or a simulator, in a sandbox or not.

`finding` locates the interpreter that a `python:` key names, and `packages` makes one for a `pip:` key,
with the `installer`.
`remote.RemoteObject` builds one object there and calls its methods; during a call, that object may ask the
farm in turn. `start` and `serving` are the other end, and `wire` carries values between them.

The other Python, 3.6 or later, imports the farm's modules from this copy's source, but may have none of the
farm's dependencies. So what runs there imports only what that Python has, and keeps to its syntax.
"""
