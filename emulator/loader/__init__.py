"""The loader: wires a machine for its data, and shows it examples until its registers hold the answer."""
