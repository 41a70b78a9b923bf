"""Crack networks. Each maps (N, 3, H, W) RGB in 0-255 to crack and edge logits."""
