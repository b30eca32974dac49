"""Read a `[vertex data]` section: a row of headings, then a row for each vertex.

position/float/2  weight/ushort/float  m/float/mat2/0  m/float/mat2/1
"""

import re
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import CompileError
from glslc.ir.type_names import named
from glslc.ir.types import Base, Numeric, numeric
from glslc.tools.shader_test.arguments import Arguments, Failure, Unsupported
from glslc.tools.shader_test.parser import ScriptLine

# name[element]/stored type/count or GLSL type/matrix column
_HEADING = re.compile(r"(\w+)(?:\[(\d{1,4})\])?/(\w+)/(\w+)(?:/([0-3]))?")
_STORED = {
    "float": Base.FLOAT,
    "double": Base.DOUBLE,
    "half": Base.FLOAT16,
    "int64_t": Base.INT64,
    "uint64_t": Base.UINT64,
    **dict.fromkeys(["int", "short", "byte"], Base.INT),
    **dict.fromkeys(["uint", "ushort", "ubyte"], Base.UINT),
}


class Column(NamedTuple):
    name: str
    offset: int  # From the location where that input starts.
    base: Base
    width: int


VertexData: TypeAlias = dict[Column, NDArray[Any]]  # Each is [vertex][component].


def read_vertex_data(lines: list[ScriptLine]) -> VertexData:
    columns: list[Column] = []
    rows = []
    for line in lines:
        try:
            if columns:
                words = Arguments(line.text.split())
                rows.append([words.scalars(column.base, column.width) for column in columns])
            else:
                columns = [_column(heading) for heading in line.text.split()]
        except Failure as failure:
            raise CompileError.at(line.location, str(failure)) from None
    return dict(zip(columns, map(np.array, zip(*rows, strict=True)), strict=False))


def _column(heading: str) -> Column:
    if not (match := _HEADING.fullmatch(heading)):
        raise Failure(f"expected a heading such as position/float/2, not '{heading}'")
    name, element, stored, shape, matrix_column = match.groups()
    type = numeric(Base.FLOAT, int(shape)) if shape in ("1", "2", "3", "4") else named(shape)
    if stored not in _STORED or not isinstance(type, Numeric):
        raise Unsupported(f"not supported: the vertex data {heading}")
    offset = int(element or 0) * type.columns + int(matrix_column or 0)
    return Column(name, offset, _STORED[stored], type.rows)
