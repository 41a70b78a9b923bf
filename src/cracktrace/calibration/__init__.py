"""From pixels to millimetres: a given scale, a marker card, or distance and focal length."""
