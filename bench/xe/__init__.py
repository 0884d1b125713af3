"""Judges gpuprim's kernels for Intel GPUs by their machine code."""
