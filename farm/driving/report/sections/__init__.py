"""The sections of a campaign's report, a module each."""
