"""What to run: tools, setups and budgets, as a campaign file describes them."""
