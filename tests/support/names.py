"""Asks perch's naming code, and its peers, about chosen addresses of a binary."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.harness import PERCH, PROGRAMS

NAME_ADDRESSES = PERCH.parent / "tools" / "name_addresses"
UNKNOWN = "?"


def tool(perch, *command, **options):
    """Runs a program in perch's folder, and gives its output."""
    options = {"cwd": perch.folder, "capture_output": True, "text": True, **options}
    result = subprocess.run([str(word) for word in command], **options)
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout


def line_of(source, text):
    """The number of the one line of a file in tests/programs that has `text`."""
    lines = (PROGRAMS / source).read_text(encoding="utf-8").split("\n")
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return number


def instructions(perch, binary):
    """For each symbol of a binary, the addresses of its instructions, padding left out."""
    listing = tool(perch, "llvm-objdump", "-d", "--no-show-raw-insn", binary)
    functions = {}
    for name, body in re.findall(r"^[0-9a-f]+ <(.*)>:\n((?:.+\n)*)", listing, re.M):
        found = re.findall(r"^ *([0-9a-f]+): *\t(?!nop|int3)", body, re.M)
        functions.setdefault(name, []).extend(int(address, 16) for address in found)
    return functions


def all_addresses(perch, binary):
    return sorted(at for addresses in instructions(perch, binary).values() for at in addresses)


@dataclass(frozen=True)
class Answer:
    function: str  # the quick name, from symbols
    locations: tuple  # pairs of a name and FILE:LINE, innermost first

    @classmethod
    def parse(cls, line):
        function, *rest = line.rstrip("\n").split("\t")
        return cls(function, tuple(zip(rest[::2], rest[1::2])))

    def names(self):
        return tuple(name for name, _ in self.locations)


class Namer:
    """Holds one binary open, as the recorder does."""

    def __init__(self, perch, binary, env=None, under=()):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = perch.spawn(*under, NAME_ADDRESSES, binary, env=env, **pipes)

    def ask(self, address):
        print(f"{address:x}", file=self.process.stdin, flush=True)
        return Answer.parse(self.process.stdout.readline())

    def is_waiting(self):
        return "pipe" in Path(f"/proc/{self.process.pid}/wchan").read_text()

    def finish(self, addresses=()):
        """The answers for these last addresses, and all warnings."""
        out, err = self.process.communicate("".join(f"{at:x}\n" for at in addresses), timeout=60)
        assert self.process.returncode == 0, err
        return [Answer.parse(line) for line in out.split("\n")[:-1]], err


def name_all(perch, binary, addresses, env=None):
    """The answers, where there is nothing to warn of."""
    answers, warnings = Namer(perch, binary, env).finish(addresses)
    assert not warnings
    return answers


def functions_at(perch, binary, addresses):
    return {answer.function for answer in name_all(perch, binary, addresses)}
