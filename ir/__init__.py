"""Types, the op table, both intermediate representations and their passes."""
