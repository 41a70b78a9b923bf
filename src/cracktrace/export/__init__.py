"""What a results folder shows of its database: one module per format."""
