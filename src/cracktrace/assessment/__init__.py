"""From cracks in pixels to millimetres, grades and warnings. No photo or model is needed."""
