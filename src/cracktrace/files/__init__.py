"""Files that people type: settings and tables."""
