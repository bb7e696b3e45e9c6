"""The track of Java unit-test generation: tools write JUnit tests for a class, and are judged by its
coverage and by the mutants that they kill.

`generation` runs a tool, `assessment` judges its tests, and both stand on `jvm`. `results` stores, ranks and
reports, and `juge` exchanges files with the competition's own harness.
"""
