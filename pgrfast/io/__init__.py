"""Readers: a module per format, each yielding marker blocks; and label tables."""
