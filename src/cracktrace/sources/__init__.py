"""Finding photos and reading them as upright 8-bit RGB."""
