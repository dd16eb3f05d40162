"""A shell in a tmux server of the test's own, to type into and to read the screen of."""

import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.harness import wait_until

PROMPT = "ready>"


class Terminal:
    def __init__(self, perch, columns=100, rows=30):
        self.perch = perch
        self.command = ["tmux", "-u", "-f", "/dev/null", "-S", str(perch.folder / "tmux.socket")]
        shell = f"PS1='{PROMPT} ' HISTFILE= exec bash --norc --noediting"
        self.tmux("set", "-g", "escape-time", "0", ";", "set", "-g", "status", "off", ";",
                  "new-session", "-d", "-x", columns, "-y", rows, shell)
        self.wait(PROMPT)
        self.first_modes = self.modes()

    def tmux(self, *words):
        return subprocess.run(
            [*self.command, *map(str, words)], cwd=self.perch.folder, env=self.perch.environment,
            check=True, capture_output=True, encoding="utf-8",
        ).stdout

    def ask(self, variable):
        return self.tmux("display", "-p", f"#{{{variable}}}").strip()

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def wait(self, *patterns, without=None):
        """Returns the screen once it matches all the patterns, and not `without`."""
        deadline = time.monotonic() + 60
        while True:
            screen = self.screen()
            if all(re.search(pattern, screen, re.M) for pattern in patterns) and not (
                without and re.search(without, screen, re.M)
            ):
                return screen
            assert time.monotonic() < deadline, f"no {patterns} without {without} in:\n{screen}"
            time.sleep(0.03)

    def press(self, *keys):
        self.tmux("send-keys", "--", *keys)

    def escape(self, *patterns, without=None):
        """A key that follows at once would be read as part of a sequence."""
        self.press("Escape")
        return self.wait(*patterns, without=without)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)
        self.press("Enter")

    def start(self, *arguments, before=""):
        """Runs perch as a job of the shell."""
        self.type(f"{before} {shlex.join(map(str, [self.perch.program, *arguments]))}")

    def cursor_line(self):
        """The text under the bar."""
        lines = self.screen("-e").split("\n")[1:]
        bars = [line for line in lines if re.search(r"\x1b\[(\d+;)*7m", line)]
        return re.sub(r"\x1b\[[\d;]*m", "", bars[0]) if bars else ""

    def wait_for_cursor(self, pattern):
        wait_until(lambda: re.search(pattern, self.cursor_line()), f"the cursor is on {pattern}")

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def jobs(self):
        shell = self.ask("pane_pid")
        children = Path(f"/proc/{shell}/task/{shell}/children").read_text()
        return [int(pid) for pid in children.split()]

    def modes(self):
        return subprocess.check_output(["stty", "-g", "-F", self.ask("pane_tty")])

    def wait_until_restored(self):
        self.wait(rf"{PROMPT}\s*\Z")
        assert self.modes() == self.first_modes
        assert [self.ask(flag) for flag in ("alternate_on", "cursor_flag")] == ["0", "1"]

    def status(self):
        """Of the job, once it has ended and left the terminal as it was."""
        wait_until(lambda: not self.jobs(), "the job has ended")
        self.wait_until_restored()
        self.type("echo status=$?")
        return int(re.findall(r"status=(\d+)", self.wait(rf"status=\d+\n{PROMPT}\s*\Z"))[-1])

    def close(self):
        for pid in self.jobs():
            os.killpg(pid, signal.SIGKILL)
        self.tmux("kill-server")


@pytest.fixture
def terminal(perch):
    opened = Terminal(perch)
    yield opened
    opened.close()
