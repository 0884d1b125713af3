"""Formats the results as Markdown and as CSV."""

import csv
import io
import statistics

from ..markdown import escape, format_row
from .results import (
    ALL,
    OUTER,
    RATIOS,
    TIMES,
    Column,
    Suite,
    describe_peer,
    get_values,
)


def format_value(value: float | None, column: Column) -> str:
    return "" if value is None else f"{value:.{3 if column in RATIOS else 2}f}"


def format_summary(
    suite: Suite, times: list[Column], ratios: list[Column]
) -> list[str]:
    values = [get_values(suite, column) for column in ratios]
    summaries = {
        "Geometric mean": [f"{statistics.geometric_mean(v):.3f}" for v in values],
        "Worst": [f"{min(v):.3f}" for v in values],
        "Problems timed": [f"{len(v)} of {len(suite.rows)}" for v in values],
    }
    blanks = [""] * len(times)
    return [format_row([f"**{k}**", *blanks, *v]) for k, v in summaries.items()]


def format_suite(suite: Suite) -> list[str]:
    times = [column for column in TIMES if get_values(suite, column)]
    ratios = [column for column in RATIOS if get_values(suite, column)]
    columns = times + ratios
    lines = [f"## {escape(suite.name)}", ""]
    lines.append(format_row(["Problem", *(column.title for column in columns)]))
    lines.append(format_row(["---", *["---:"] * len(columns)]))
    for row in suite.rows:
        cells = [format_value(column.read(row), column) for column in columns]
        lines.append(format_row([escape(row.name), *cells]))
    lines += [*format_summary(suite, times, ratios), ""]
    notes = [f"{row.name}: {note}" for row in suite.rows for note in row.notes]
    return lines + [f"- {escape(note)}" for note in notes] + [""] * bool(notes)


def format_markdown(suites: list[Suite]) -> str:
    lines = ["# gpuprim, a copy and Inductor", ""]
    lines += ['"A of B" is the speed of A over that of B, so more is better.', ""]
    if setup := describe_peer(suites):
        lines += [f"Inductor is that of {escape(setup)}.", ""]
    return "\n".join(lines + [line for s in suites for line in format_suite(s)])


def format_csv(suites: list[Suite]) -> str:
    columns = [*TIMES, OUTER, ALL, *RATIOS]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    keys = [column.key for column in columns]
    writer.writerow(
        ["suite", "name", "problem", "bytes", *keys, "inductor_kernels", "notes"]
    )
    for suite in suites:
        for row in suite.rows:
            values = [column.read(row) for column in columns]
            writer.writerow(
                [
                    *(suite.name, row.name, row.repro, row.static and row.static.bytes),
                    *(value and f"{value:.6g}" for value in values),
                    *(row.peer and row.peer.kernels, "; ".join(row.notes)),
                ]
            )
    return text.getvalue()
