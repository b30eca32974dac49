"""The bar chart of speed-ups that the docs show."""

from html import escape
from math import log10


def chart(speedups: dict[str, float]) -> str:
    """Bars on a logarithmic axis that starts at llvmpipe's speed, as SVG."""
    bottom = 40 + 26 * len(speedups)

    def x(ratio: float) -> int:
        return round(130 + 220 * log10(max(ratio, 1)))

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{bottom + 28}" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>',
        '<text x="130" y="22" font-weight="bold">Speed against llvmpipe (log scale)</text>',
    ]
    for tick in 1, 3, 10, 30, 100:
        parts.append(f'<path d="M{x(tick)} 34V{bottom}" stroke="#ccc"/>')
        parts.append(f'<text x="{x(tick)}" y="{bottom + 18}" text-anchor="middle">{tick}×</text>')
    for row, (name, ratio) in enumerate(sorted(speedups.items(), key=lambda item: -item[1])):
        y = 40 + 26 * row
        parts.append(f'<rect x="130" y="{y}" width="{x(ratio) - 130}" height="18" fill="#36a"/>')
        parts.append(f'<text x="122" y="{y + 14}" text-anchor="end">{escape(name)}</text>')
        parts.append(f'<text x="{x(ratio) + 6}" y="{y + 14}">{ratio:.1f}×</text>')
    return "\n".join([*parts, "</svg>\n"])
