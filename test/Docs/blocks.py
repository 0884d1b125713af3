"""Finds the code blocks of a Markdown page."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(r"^( *)(`{3,})([^\n]*)\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)
NOT_RUN = re.compile(r"(#|//) Not run by the tests: \w")
FILE_NAME = re.compile(r"(?:#|//) ([\w/-]+\.[\w.]*\w)\n")


class PageError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass
class Block:
    line: int
    language: str
    text: str

    @property
    def file_name(self) -> str:
        match = FILE_NAME.match(self.text)
        return match[1] if match else ""


def read_blocks(page: Path) -> list[Block]:
    """Leaves out the blocks that say why they cannot run."""
    text = page.read_text()
    blocks = [
        Block(text.count("\n", 0, m.start()) + 1, m[3], textwrap.dedent(m[4]))
        for m in FENCE.finditer(text)
    ]
    return [block for block in blocks if not NOT_RUN.match(block.text)]


def matches(shown: str, actual: str) -> bool:
    """Ignores how much white space there is. In `shown`, ... matches anything."""
    parts = [re.escape(" ".join(part.split())) for part in shown.split("...")]
    return re.fullmatch(".*?".join(parts), " ".join(actual.split())) is not None
