"""Draws each suite as a panel with a pair of bars for each problem."""

import math
import statistics
import textwrap
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .results import (
    COPY,
    GPUPRIM,
    GPUPRIM_OF_COPY,
    PEER,
    PEER_OF_COPY,
    Column,
    Suite,
    describe_peer,
    get_values,
)

STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "svg.hashsalt": "gpuprim",
}
BAR_HEIGHT = 0.4
ROW_INCHES = 0.29
# The title, the legend and the axis take as much room as this many rows.
MARGIN_ROWS = 4


def read_column(suite: Suite, column: Column) -> list[float]:
    return [column.read(row) or math.nan for row in suite.rows]


def draw_bars(
    axes: Axes, suite: Suite, column: Column, name: str, color: str, shift: float
) -> None:
    if not (values := get_values(suite, column)):
        return
    if not suite.is_latency:
        mean = statistics.geometric_mean(values)
        name += f" (geometric mean {mean:.2f}, worst {min(values):.2f})"
    positions = [index + shift for index in range(len(suite.rows))]
    widths = read_column(suite, column)
    bars = axes.barh(positions, widths, BAR_HEIGHT, color=color, label=name)
    backing = {"color": "white", "pad": 0}
    axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=7, bbox=backing)


def draw_suite(axes: Axes, suite: Suite) -> None:
    positions = range(len(suite.rows))
    if suite.is_latency:
        ours, theirs = GPUPRIM, PEER
        copies = read_column(suite, COPY)
        axes.plot(copies, positions, "|", color="#555555", markersize=18, label="Copy")
        axes.set_xlabel("Microseconds a call (less is better)")
    else:
        ours, theirs = GPUPRIM_OF_COPY, PEER_OF_COPY
        axes.axvline(1, color="#555555", linewidth=0.8, label="Copy")
        axes.set_xlabel("Speed, as a fraction of a copy's (more is better)")
    draw_bars(axes, suite, ours, "gpuprim", "#0072b2", -BAR_HEIGHT / 2)
    draw_bars(axes, suite, theirs, "Inductor", "#e69f00", BAR_HEIGHT / 2)
    axes.set_yticks(positions, [textwrap.fill(row.name, 70) for row in suite.rows])
    axes.set_ylim(len(suite.rows) - 0.4, -0.6)
    axes.margins(x=0.07)
    axes.grid(axis="x", color="#e6e6e6")
    axes.set_title(suite.name, loc="left", fontweight="bold", pad=24)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)


def save_chart(suites: list[Suite], path: Path) -> None:
    heights = [len(suite.rows) + MARGIN_ROWS for suite in suites]
    with matplotlib.rc_context(STYLE):
        figure = Figure((9, ROW_INCHES * sum(heights)), layout="constrained")
        grid = figure.add_gridspec(
            len(suites), height_ratios=[len(suite.rows) for suite in suites]
        )
        for index, suite in enumerate(suites):
            draw_suite(figure.add_subplot(grid[index]), suite)
        figure.suptitle(describe_peer(suites), x=0.99, ha="right", fontsize=8)
        figure.savefig(path, metadata={"Date": None})
