"""perch's commands and options, as the program itself tells them."""

import functools
import re
import subprocess

from support.harness import PERCH

OPTION = r"(?<![\w-])(--[a-z][\w-]*|-[A-Za-z])(?![\w-])"


def output_of(*arguments):
    return subprocess.run([PERCH, *arguments], check=True, capture_output=True, text=True).stdout


@functools.cache
def commands():
    return re.findall(r"^  ([a-z]+)  ", output_of("help").partition("Commands:")[2], re.M)


def shown_options(command):
    """The spellings that the help explains."""
    text = output_of("help", command).partition("Accepted for perf")[0]
    rows = re.findall(r"^(?:  |      )(-[\w-]+(?:, -[\w-]+)*)", text, re.M)
    return {spelling for row in rows for spelling in row.split(", ")}


def complaint(command, *words):
    """What the parser says against these words. With --help first, the command never runs."""
    return subprocess.run([PERCH, command, "--help", *words], capture_output=True, text=True).stderr


@functools.cache
def knows(command, option):
    """Whether the parser has this spelling, if only to refuse it by name."""
    return "unknown option" not in complaint(command, option)
