"""Counts and scores that compare a predicted mask with a label. Pure functions."""
