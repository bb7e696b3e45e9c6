"""A Java campaign's results folder, the competition's ranking of it, and its report."""
