"""Files in and out: `road_files` reads the tests that people have, and `experiments` whole sets of runs."""
