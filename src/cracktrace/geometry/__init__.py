"""From a mask and its photo to centre lines, lengths and widths. Pure functions."""
