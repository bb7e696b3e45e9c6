"""Getting tests from a tool: the competition's `runtool` protocol, and the two tools that are built in."""
