"""Where in a setup's parameters an agent is safe.

`boundary` learns what parts passing from failing, and `margins` says how near a test came to it. A
`safety_map` judges the whole space by the stored tests' `coordinates`, and `statements` puts its regions into
words.
"""
