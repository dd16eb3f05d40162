"""Runs perch as a user would, and reads its answers."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PERCH = Path(os.environ.get("PERCH", ROOT / "build" / "perch"))
PROGRAMS = ROOT / "tests" / "programs"
WORKLOADS = ROOT / "workloads"
NOBODY = 65534
TRUNCATED = "[truncated]"


def wait_until(condition, what, seconds=60):
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return value


def output_of(*command, **options):
    """Runs a program that must succeed."""
    options = {"stdout": subprocess.PIPE, "text": True, "timeout": 300, **options}
    return subprocess.run(command, check=True, **options).stdout


class Stacks:
    """Folded stacks: pairs of frames (root first) and a number of samples."""

    def __init__(self, pairs):
        self.pairs = list(pairs)
        self.total = sum(count for _, count in self.pairs)

    @classmethod
    def parse(cls, text):
        lines = (line.rpartition(" ") for line in text.split("\n") if line)
        return cls((tuple(frames.split(";")), int(count)) for frames, _, count in lines)

    def where(self, test):
        return Stacks((frames, count) for frames, count in self.pairs if test(frames))

    def through(self, *names):
        """The stacks that have all these frames, in this order from the root."""

        def matches(frames):
            rest = iter(frames)
            return all(name in rest for name in names)

        return self.where(matches)

    def ending(self, *names):
        """The stacks whose last frames outside the kernel are exactly these."""
        return self.where(
            lambda frames: tuple(f for f in frames if not f.endswith("_[k]"))[-len(names):] == names
        )

    def whole(self):
        return self.where(lambda frames: frames[0] != TRUNCATED)

    def percent(self, part):
        assert self.total, "no samples"
        return 100 * part.total / self.total

    def share(self, *names):
        """The percentage of samples that pass through these frames."""
        return self.percent(self.through(*names))

    def names(self):
        return {name for frames, _ in self.pairs for name in frames}

    def __repr__(self):
        hottest = sorted(self.pairs, key=lambda pair: -pair[1])[:12]
        return "\n" + "\n".join(f"{count} {';'.join(frames)[-400:]}" for frames, count in hottest)


class Recording:
    def __init__(self, perch, path, result=None):
        self.perch = perch
        self.path = path
        self.result = result  # of the command that made it

    def read(self, command, *options):
        return self.perch.run(command, "-i", self.path, *options).stdout

    def stacks(self, *options):
        return Stacks.parse(self.read("export", "--format", "folded", *options))

    def info(self):
        return json.loads(self.read("info", "--format", "json"))

    def report(self, *options):
        return json.loads(self.read("report", "--format", "json", *options))

    def rows(self, *options):
        """The report's rows by symbol; the hottest where several share one."""
        return {row["symbol"]: row for row in reversed(self.report(*options)["rows"])}


class Perch:
    """perch in a folder of its own, which is also its home."""

    def __init__(self, folder, ordinary=False):
        self.folder = folder
        self.program = PERCH
        self.identity = {}
        self.started = []
        self.environment = {
            "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(folder),
            "LANG": "C.UTF-8",
        }
        if ordinary and os.geteuid() == 0:
            # The checkout may lie where only root can go.
            self.program = Path(shutil.copy(PERCH, folder / "perch"))
            self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            os.chown(folder, NOBODY, NOBODY)

    def spawn(self, *command, env=None, **options):
        """Starts any program as this user. It is killed when the test ends."""
        options = {"stdin": subprocess.DEVNULL, "cwd": self.folder, **self.identity, **options}
        process = subprocess.Popen(
            [word if isinstance(word, bytes) else str(word) for word in command],
            env={**self.environment, **(env or {})},
            encoding="utf-8",
            errors="surrogateescape",
            **options,
        )
        self.started.append(process)
        return process

    def start(self, *arguments, under=(), **options):
        """Starts perch, behind the command line `under` if there is one."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return self.spawn(*under, self.program, *arguments, **options)

    def run(self, *arguments, status=0, input=None, timeout=180, **options):
        """Runs perch to its end, and checks its status unless that is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process = self.start(*arguments, **options)
        out, err = process.communicate(input, timeout=timeout)
        assert status in (None, process.returncode), f"status {process.returncode}: {err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def record(self, *command, flags=(), output="perch.data", **options):
        result = self.run("record", "-o", output, *flags, "--", *command, **options)
        return Recording(self, self.folder / output, result)

    def open(self, name="perch.data"):
        return Recording(self, self.folder / name)

    def compile(self, source, *flags, output=None, compiler=None):
        """Builds a file of tests/programs as programs are shipped: -O2, no frame pointers."""
        source = PROGRAMS / source
        program = self.folder / (output or source.stem)
        compiler = compiler or ("g++" if source.suffix == ".cpp" else "gcc")
        command = [compiler, "-O2", "-D_GNU_SOURCE", "-pthread", f"-I{PROGRAMS}", source, *flags]
        subprocess.run([*command, "-o", program], check=True, cwd=self.folder)
        return program

    def close(self):
        for process in self.started:
            if process.poll() is None:
                process.kill()
            process.wait()
            for stream in (process.stdout, process.stderr):
                if stream:
                    stream.close()
