"""Training the gauge, the network that reads widths."""
