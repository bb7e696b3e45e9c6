"""The results folder: its format, its reader and its one writer."""
