"""Whole experiments, to and from the layouts of other tools: `farm import` and `farm export`.

An import reads files with `farm.driving.formats.road_files`, sorts their tests into runs (`gathering.py`) and
writes a results folder (`importing.py`). An export (`exporting.py`) writes each run in the competition's
layout or as OpenDRIVE.
"""
