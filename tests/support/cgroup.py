"""A cgroup of the test's own, so that -a and -G see only what the test started.

    def test_something(root_perch, cgroup):
        root_perch.spawn(*cgroup.enter, program)
        root_perch.run("stat", "-G", cgroup.name, "--", "sleep", "1")
"""

import os
import signal
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support.harness import wait_until


def mount():
    """Where the hierarchy that perf events use is mounted, or None."""
    rows = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    found = [row[1] for row in rows if row[2] == "cgroup" and "perf_event" in row[3].split(",")]
    found += [row[1] for row in rows if row[2] == "cgroup2"]
    return Path(found[0]) if found else None


class Cgroup:
    def __init__(self, path):
        self.path = path
        self.name = str(path.relative_to(mount()))
        # Put before a command line, it runs that inside the cgroup, under the same pid.
        self.enter = ("sh", "-c", 'echo $$ > "$0" && exec "$@"', str(path / "cgroup.procs"))

    def pids(self):
        return [int(pid) for pid in (self.path / "cgroup.procs").read_text().split()]

    def spawn(self, perch, *command, **options):
        """Like perch.spawn, and returns once the process is inside."""
        process = perch.spawn(*self.enter, *command, **options)
        wait_until(lambda: process.pid in self.pids() or process.poll() is not None, "it is inside")
        return process

    def child(self, name):
        (self.path / name).mkdir()
        return Cgroup(self.path / name)

    def remove(self):
        for below in self.path.iterdir():
            if below.is_dir():
                Cgroup(below).remove()
        wait_until(self._kill_and_remove, f"{self.path} is empty")

    def _kill_and_remove(self):
        for pid in self.pids():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        with suppress(OSError):
            self.path.rmdir()
        return not self.path.exists()


@contextmanager
def new_cgroup():
    """Whatever is still inside at the end is killed."""
    if not mount() or not os.access(mount(), os.W_OK):
        pytest.skip("needs the right to make a cgroup")
    made = Cgroup(Path(tempfile.mkdtemp(prefix="perch-test-", dir=mount())))
    made.path.chmod(0o755)
    try:
        yield made
    finally:
        made.remove()


@pytest.fixture
def cgroup():
    with new_cgroup() as made:
        yield made
