"""Sets of photos with their labels, for training and scoring."""
