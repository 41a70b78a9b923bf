"""Label files that hold shapes, one module per tool."""
