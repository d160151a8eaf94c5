"""The engines side by side, as an SVG file with a panel for each shape."""

import math
from html import escape

from bench.figures import Figures
from bench.report import number

_PANELS = {
    "gap.bash": "Milliseconds between chained Bash tasks (less is better)",
    "gap.python": "Milliseconds between chained Python tasks (less is better)",
    "rate.bash": "Parallel Bash tasks a second (more is better)",
    "rate.python": "Parallel Python tasks a second (more is better)",
}
_WIDTH, _LABELS, _BARS, _ROW = 450, 150, 240, 22


def _panel(key: str, engines: dict[str, Figures]) -> list[str]:
    longest = max(figures[key] for figures in engines.values())
    parts = [f'<text y="14" font-weight="600">{_PANELS[key]}</text>']
    for row, (name, figures) in enumerate(engines.items(), start=1):
        length = math.ceil(_BARS * figures[key] / longest)
        top = row * _ROW + 4
        colour = "#0b6bcb" if name == "etesian" else "#9aa5b1"
        parts += [
            f'<text x="{_LABELS - 8}" y="{top + 12}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{length}" height="16" fill="{colour}"/>',
            f'<text x="{_LABELS + length + 6}" y="{top + 12}">{number(figures[key])}</text>',
        ]
    return parts


def draw(engines: dict[str, Figures]) -> str:
    height = (len(engines) + 2) * _ROW
    size = f'width="{2 * _WIDTH + 16}" height="{2 * height + 16}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#1f2933">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for at, key in enumerate(_PANELS):
        shift = f"translate({16 + at % 2 * _WIDTH} {16 + at // 2 * height})"
        lines += [f'<g transform="{shift}">', *_panel(key, engines), "</g>"]
    return "\n".join([*lines, "</svg>", ""])
