"""From a photo to a crack mask. The only package that imports ONNX Runtime."""
