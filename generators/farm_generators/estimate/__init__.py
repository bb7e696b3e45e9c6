"""How often an agent fails under a setup's distributions, by adaptive importance sampling.

`search` learns a `proposal` that fails often, draws from it, and stores what `intervals` makes of the draws.
All of it happens where each free parameter is a standard normal number.
"""
