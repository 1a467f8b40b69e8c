"""What can be worked out about data, machines and runs."""
