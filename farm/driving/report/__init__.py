"""The driving track's report, built from the engine's page kit.

`campaign.py` puts the `sections` in order and `write.py` stores the page. `drives.py` draws a test from
above, for the gallery of failures and for `farm show`, whose figure is in `show.py`. `playback` shows
a drive in motion.
"""
