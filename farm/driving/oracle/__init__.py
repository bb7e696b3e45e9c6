"""Traces, and the one oracle that judges them whichever simulator drove."""
