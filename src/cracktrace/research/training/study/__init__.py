"""Training several variants over several seeds, and comparing them."""
