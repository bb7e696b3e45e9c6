"""The results folder of any track: a manifest, and Parquet data sets with a few files for each run.

`store` hides whether it is on a disk or in S3. `folder` reads it and `writer` writes it; a track
extends both for its own tables, or uses those of `stages`.
"""
