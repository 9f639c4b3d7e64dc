"""What kernels are built from: compiling, caching, memory, elementary functions and random numbers."""
