"""A drive in motion, for the report and for `farm show`.

`scene.py` gathers what there is to see, with the driver's side of it from `driver_view.py`. `player.py`
makes that a part of a page, and `gif.py` an animation. `cases.py` lets a row or a picture lead to one.
Nothing is driven again, and no user's code runs.
"""
