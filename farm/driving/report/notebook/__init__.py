"""The report for programs and notebooks: `results` as pandas tables, and a `stored_test` that draws."""
