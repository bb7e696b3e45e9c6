"""What stored drives say: `measures` ranks the tools, and `calibration` fits the built-in simulator."""
