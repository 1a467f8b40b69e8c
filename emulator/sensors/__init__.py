"""Sources of frames: files, arrays and generated stimuli."""
