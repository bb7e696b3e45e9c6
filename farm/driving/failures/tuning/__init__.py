"""Drives in the caller's own process, to debug, tune or train an agent.

A `bench` has the tests and the simulator. `simulating` drives them with an agent, and `environment` lets
Gymnasium take the wheel.
"""
