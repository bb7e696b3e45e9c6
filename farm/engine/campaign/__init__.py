"""What every track's campaign file has in common.

`document` reads the YAML, `section` and `checking` turn it into a model or into one clear error, and `base`
has the model that each track extends with its own tools and setups.
"""
