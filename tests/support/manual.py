"""The pages of the manual, taken apart."""

import re
from dataclasses import dataclass

from support.harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(
    r"^(?: *<!-- not run: (?P<reason>[^\n]+) -->\n)?(?P<indent> *)```(?P<language>\w*)\n"
    r"(?P<text>.*?)^(?P=indent)```$",
    re.M | re.S,
)


@dataclass
class Block:
    language: str
    text: str
    reason: str  # why it is not run, or None


def blocks(text):
    return [Block(*match.group("language", "text", "reason")) for match in FENCED.finditer(text)]


def prose(text):
    return FENCED.sub("", text)


def spans(text):
    """What stands between backquotes."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(text))]


def links(text):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", prose(text)))


def anchors(text):
    headings = re.findall(r"^#+ (.+)", prose(text), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
