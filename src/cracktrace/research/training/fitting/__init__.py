"""Fitting weights and thresholds, and what a run's folder keeps of it."""
