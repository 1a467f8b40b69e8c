"""Physical weights. Each file has the law by which one kind of device moves and ages."""
