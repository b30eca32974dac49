"""Random shaders that are valid and that end, for glslc to check itself on.

python -m tests.generator --seconds 60
python -m tests.generator --count 10000 -j 8
"""
