"""Checks that a page's relative links lead to files and headings."""

import re
from pathlib import Path

from blocks import FENCE, PageError

LINK = re.compile(r"\]\(([\w./-]*)(?:#([\w-]+))?\)")
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)


def get_anchors(page: Path) -> set[str]:
    headings = HEADING.findall(FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def check_links(page: Path) -> None:
    text = page.read_text()
    for link in LINK.finditer(text):
        target = page.parent / (link[1] or page.name)
        if not target.exists() or (link[2] and link[2] not in get_anchors(target)):
            line = text.count("\n", 0, link.start()) + 1
            raise PageError(line, f"nothing is at {link[0][2:-1]}")
