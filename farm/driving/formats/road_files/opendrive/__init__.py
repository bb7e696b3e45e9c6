"""ASAM OpenDRIVE, in and out."""
