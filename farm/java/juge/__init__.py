"""Exchanging results with JUGE, the competition's own harness: its transcripts and its result folders."""
