"""Runs clang-tidy once on each source, through the unity source that includes it.

Usage: tidy.py BUILD_FOLDER SOURCE...
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONFIG = Path(__file__).resolve().parents[1] / ".clang-tidy"
INCLUDED_SOURCE = re.compile(r'^#include "(/.*\.cpp)"$', re.MULTILINE)
FILE_SCOPE_NAME = re.compile(
    r"^(?:namespace|(?:static |const |constexpr )[^(=;{]*?) [*&]?(\w+)(?:\[\w*\])?"
    r"(?: =|\{|;)",
    re.MULTILINE,
)


def choose_units(build: Path, sources: set[Path]) -> list[Path]:
    """Returns translation units that cover `sources`, the largest first."""
    commands = json.loads((build / "compile_commands.json").read_text())
    files = sorted({Path(command["file"]) for command in commands})
    members = {
        file: {
            Path(name).resolve() for name in INCLUDED_SOURCE.findall(file.read_text())
        }
        for file in files
        if file.parent.name == "Unity"
    }
    units = []
    remaining = set(sources)
    for unit in sorted(members, key=lambda unit: -len(members[unit])):
        if members[unit] & remaining:
            units.append(unit)
            remaining -= members[unit]
    return units + sorted(remaining)


def find_unused_names(source: Path) -> Iterator[str]:
    """Clang reports unused constants and namespace aliases only in a main file."""
    text = source.read_text()
    for match in FILE_SCOPE_NAME.finditer(text):
        if len(re.findall(rf"\b{match[1]}\b", text)) == 1:
            line = text.count("\n", 0, match.start(1)) + 1
            yield f"{source}:{line}: error: '{match[1]}' is unused"


def is_tidy(build: Path, unit: Path) -> bool:
    result = subprocess.run(
        ["clang-tidy-22", f"-p={build}", f"--config-file={CONFIG}", "--quiet", unit],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


def main() -> None:
    build, *sources = (Path(argument).resolve() for argument in sys.argv[1:])
    unused = [finding for source in sources for finding in find_unused_names(source)]
    for finding in unused:
        print(finding)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        units = choose_units(build, set(sources))
        passed = list(pool.map(lambda unit: is_tidy(build, unit), units))
    sys.exit(bool(unused) or not all(passed))


if __name__ == "__main__":
    main()
