"""The built-in drivers that see other road users: UN R157's `careful` driver, and the plain follower `idm`.

Both keep their lane. They are compiled, so that the built-in simulator can drive them without Python.
`agents` makes them agents like any other, `driver` is what they share, and `tracks` is what they know of the
others.
"""
