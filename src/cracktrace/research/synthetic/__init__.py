"""Rendered surfaces, cracks of known geometry, and things that only look like cracks."""
