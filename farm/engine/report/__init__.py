"""The kit from which any track builds its report.

A track describes a `Page` of sections, which hold tables, figures and remarks. `page.py` makes that one
offline HTML file, and `export.py` a file for each table and figure. `charts.py` and `significance.py` have
the charts that compare tools, which Matplotlib draws. Nothing here knows what a tool is scored on.
"""
