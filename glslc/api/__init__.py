"""The public classes and functions. They check arguments, and the layers below do the work."""
