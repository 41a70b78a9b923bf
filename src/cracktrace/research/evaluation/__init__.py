"""Scoring a model, or masks made elsewhere, on labelled data."""
