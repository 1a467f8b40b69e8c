"""What a machine would cost in a technology: delay, energy and area."""
