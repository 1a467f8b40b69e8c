"""Programs: descriptions of a machine and a lesson."""
