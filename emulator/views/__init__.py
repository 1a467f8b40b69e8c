"""Ways of showing machines and runs: text, tables and pictures."""
