"""Runs the shader-library (`.test`) files of dEQP, the Khronos conformance suite."""
