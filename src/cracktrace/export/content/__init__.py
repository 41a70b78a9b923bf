"""What the report says, part by part, as blocks that both the web page and the Word file set."""
