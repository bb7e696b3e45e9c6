"""Judging a suite in four stages: compile it, find its broken tests, measure coverage, and face mutants.

`stages` puts them together. The tests run in disposable JVMs, of which `runner` keeps one going at a time.
"""
