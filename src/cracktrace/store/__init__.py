"""The results folder and its database."""
