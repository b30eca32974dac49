"""Arrays as NumPy's .npy files, which keep every value as it is."""

import io
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError


def read_array(path: str) -> NDArray[Any]:
    """Read a .npy file."""
    try:
        with Path(path).open("rb") as file:
            return np.asarray(np.lib.format.read_array(file))
    except (OSError, ValueError, MemoryError) as error:
        raise UsageError.unreadable(path, error) from None
    except (OverflowError, SyntaxError, TokenError, TypeError):  # NumPy lets these through.
        raise UsageError(f"cannot read {path}: its header is damaged") from None


def npy(array: NDArray[Any]) -> bytes:
    """The content of a .npy file."""
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return file.getvalue()
