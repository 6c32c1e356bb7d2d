"""Analyses. Each takes pairs or predictions, and returns a tidy table of ids and numbers."""
