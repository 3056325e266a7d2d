"""The curator's jobs: audit a collection, and name new accessions against it."""
