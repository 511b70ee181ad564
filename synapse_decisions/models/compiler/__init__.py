"""Compile a safetensors checkpoint straight to a tuned ONNX graph, with `build.compile_model`."""

# Raise this whenever the same checkpoint would compile to another graph, so that stored graphs are rebuilt.
VERSION: int = 5
