"""Recognises a text file that was not saved as UTF-8, so that every reader refuses it alike."""

NOT_UTF8 = "this file looks like UTF-16 or binary data; save it as UTF-8"


def is_utf16(text: str) -> bool:
    """Whether a file decoded as UTF-8 has a NUL in its first character after a byte order mark."""
    return "\0" in text[:4]
