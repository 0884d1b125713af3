"""Writes Markdown in which a problem's name stays text."""

import re
from collections.abc import Iterable


def escape(text: str) -> str:
    return re.sub(r"[\\`*|<\[&]|\b_|_\b", r"\\\g<0>", text)


def format_row(cells: Iterable[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"
