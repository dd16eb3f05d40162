"""Rows as Markdown tables, and their places in docs/performance.md."""

from common import Row

HEADINGS = ("Measure", "perch", "Peer", "Ratio", "Goal", "Result")
VERDICTS = {None: "", True: "met", False: "MISSED"}


def format_table(rows: list[Row]) -> str:
    """Leaves out the columns that no row uses."""
    cells = [(r.measure, r.perch, r.peer, r.ratio, r.goal, VERDICTS[r.met]) for r in rows]
    columns = [column for column in zip(HEADINGS, *cells) if any(column[1:])]
    padded = []
    for heading, *texts in columns:
        width = max(len(text) for text in (heading, *texts))
        padded.append([text.ljust(width) for text in (heading, "-" * width, *texts)])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*padded))


def replace_table(page: str, name: str, rows: list[Row]) -> str:
    """A table stands between two comments. One that the page lacks gets a section at its end."""
    begin, end = f"<!-- bench: {name} -->", "<!-- end -->"
    if begin not in page:
        page += f"\n## {name}\n\n{begin}\n{end}\n"
    before, _, rest = page.partition(begin)
    return f"{before}{begin}\n\n{format_table(rows)}\n\n{rest[rest.index(end):]}"
