"""Running our networks on ONNX Runtime."""
