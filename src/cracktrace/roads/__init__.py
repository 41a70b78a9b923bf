"""Frames placed along a road, and what they show of each section of it."""
