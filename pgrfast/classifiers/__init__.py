"""Classifiers that prepare once from genotypes and then score many labellings."""
