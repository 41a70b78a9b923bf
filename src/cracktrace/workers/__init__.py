"""Spreading independent items over processes."""
