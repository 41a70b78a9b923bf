"""Fitting the decision that stands between a network and the cracks that are reported."""
