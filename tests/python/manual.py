"""The README and the pages under docs/, taken apart."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_FENCE = re.compile(r"^( *)```(\S*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    page: Path
    line: int  # Of the opening fence.
    language: str
    code: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks(page):
    text = page.read_text("utf-8")
    return [
        Block(page, text.count("\n", 0, match.start()) + 1, match[2], textwrap.dedent(match[3]))
        for match in _FENCE.finditer(text)
    ]


def commands(block, program):
    """The lines of a shell block that start this program, each with its continuations."""
    lines = block.code.replace("\\\n", " ").splitlines() if block.language == "sh" else []
    return [line for line in lines if line.startswith(f"{program} ")]


def prose(page):
    """All but the blocks."""
    return _FENCE.sub("", page.read_text("utf-8"))


def links(page):
    """The targets of its links and pictures, but for those on the web."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    return [target for target in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in target]


def anchors(page):
    """Those that GitHub gives to its headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def column(page, heading):
    """The cells under this heading, in all the tables that have it."""
    cells = []
    for table in re.findall(r"(?:^\|.*\n)+", prose(page), re.MULTILINE):
        headings, _, *rows = ([cell.strip() for cell in re.split(r"(?<!\\)\|", row)] for row in table.splitlines())
        if heading in headings:
            cells += [row[headings.index(heading)] for row in rows]
    return cells
