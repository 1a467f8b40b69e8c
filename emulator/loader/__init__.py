"""The loader: wires a machine for its data, and programs it by showing it examples."""
