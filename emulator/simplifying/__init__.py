"""Making a trained machine smaller, and saying what it does in words."""
