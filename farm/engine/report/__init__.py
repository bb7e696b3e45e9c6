"""The HTML report, its tables and figures, and their exports."""
