"""The results folder, its database and its migrations. No other package holds SQL."""
