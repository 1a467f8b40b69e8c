"""A run's history: checkpoints and a journal of corrections, and what replaying them tells."""
