"""Recipes, the training loop, studies and explanations."""
