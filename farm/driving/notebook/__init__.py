"""What Python programs and notebooks give to `farm.run`, and what they get back.

`cells.py` turns generators and agents that were defined in a cell into files, whose text `cell_source.py`
writes. `results.py` has the results as pandas tables, and `stored_test.py` a test that draws itself.
"""
