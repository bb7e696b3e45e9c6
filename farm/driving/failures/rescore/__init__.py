"""A campaign judged under another tolerance, which `farm rescore` asks for.

`rejudging.py` tells what a stored drive says under it, and `new_folder.py` has the rest driven and writes the
new results.
"""
