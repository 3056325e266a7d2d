"""Cython glue: each function checks shapes, releases the GIL and calls csrc/."""
