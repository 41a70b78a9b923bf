"""From widths to a standard's classes, and from directions to types of crack."""
