"""A rendered job to try the product on."""
