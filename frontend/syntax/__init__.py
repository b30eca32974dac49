"""The parser: from preprocessed tokens to the syntax tree in `nodes`."""
