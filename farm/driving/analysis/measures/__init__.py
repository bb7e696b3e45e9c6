"""What a campaign's stored results say about its tools.

`runs.py` reads the runs, and `contests.py` groups those that may be compared. `measures.py` lists what is
measured of a run, with coverage, sparseness and distinct OBEs in a file each. `standings.py` ranks one
contest's tools, and `summary.py` does all that for whole folders. Nothing here draws or writes.
"""
