"""The results of `glslc run`, as a table or as the bytes of a file."""

import io
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.builtin_variables import is_reserved
from glslc.ir.errors import UsageError
from glslc.runtime.arrays import npy
from glslc.runtime.pictures import png
from glslc.tools.running import Arrays


def encode(
    results: Arrays,
    suffix: str | None,
    are_images: bool = False,
    top_first: bool = False,
    corner: tuple[int, ...] = (0, 0),
) -> str | bytes:
    if suffix is None:
        return table(results, are_images, corner)
    file = io.BytesIO()
    if suffix == ".npz":
        import zipfile

        with zipfile.ZipFile(file, "w") as archive:  # `np.savez` reserves some names for itself.
            for name, array in results.items():
                archive.writestr(f"{name}.npy", encode({name: array}, ".npy"))
        return file.getvalue()
    if suffix == ".npy":
        return npy(only_result(results, suffix))
    return png(only_result(results, suffix), top_first=top_first)


def only_result(results: Arrays, suffix: str) -> NDArray[Any]:
    """The result for a file that holds one. Built-in outputs give way to the shader's own."""
    own = [array for name, array in results.items() if not is_reserved(name)]
    candidates = own or list(results.values())
    if len(candidates) != 1:
        raise UsageError(
            f"a {suffix} file holds one result, but there are {len(results)}: "
            f"{', '.join(results)}. Use .npz"
        )
    return candidates[0]


def table(results: Arrays, are_images: bool, corner: tuple[int, ...]) -> str:
    """A line for each row, pixel or element, and a column for each result."""
    if not results:
        return ""
    columns: list[list[str]] = []
    for name, array in results.items():
        rows = array.reshape(-1, array.shape[2]) if are_images else np.atleast_1d(array)
        columns.append([name, *[_cell(row) for row in rows]])
    if are_images:
        places = [
            "x y",
            *[f"{corner[0] + x} {corner[1] + y}" for y, x in np.ndindex(array.shape[:2])],
        ]
    else:
        places = ["row", *map(str, range(max(map(len, columns)) - 1))]
    widths = [max(map(len, column)) for column in (places, *columns)]
    lines = zip_longest(places, *columns, fillvalue="")
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def _cell(value: Any) -> str:
    if value.dtype.names:
        return " ".join(f"{name}=({_cell(value[name])})" for name in value.dtype.names)
    return " ".join(map(str, np.ravel(value)))
