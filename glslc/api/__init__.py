"""The public classes and functions. They check arguments, and leave the work to lower layers."""
