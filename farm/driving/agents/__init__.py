"""Driving agents: users' code that takes the place of a simulator's own driver.

`interface` has the public types that an agent sees and returns, and `agent` runs one for a test.
"""
