"""Marker and sample selection while a file streams; `selection` applies it."""
