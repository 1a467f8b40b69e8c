"""The front panel: a local page that drives a machine. The page draws; all else is done here."""
