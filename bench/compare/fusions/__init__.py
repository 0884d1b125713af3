"""Times chains of linalg ops, and ResNet-50's weight packing, on a CUDA GPU."""
