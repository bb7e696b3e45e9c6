"""`python -m benchmarks.generators`."""

from benchmarks.generators.command import main

main()
