"""Budgets and fair sharing, as plain code with an injected clock."""
