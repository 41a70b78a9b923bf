"""Networks, losses, recipes and the training loop. The only package that imports PyTorch."""
