"""Value types and errors. No input or output happens here."""
