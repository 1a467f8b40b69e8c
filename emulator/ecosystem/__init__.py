"""The machine among other Python tools: scikit-learn, and weights trained elsewhere."""
