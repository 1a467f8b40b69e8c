"""Tables as people save them: a grid of cells, its heading, its columns' roles, then frames."""
