"""The experiments of the two papers, and their statistics."""
