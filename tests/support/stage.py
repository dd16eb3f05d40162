"""A folder where the manual's commands run: briefly, and only on the test's own processes."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from support.conda import conda_environment
from support.harness import PERCH, ROOT, output_of
from support.java import java_home

PROGRAMS = ("program", "server", "old", "new")
RECORDINGS = ("perch.data", "perch.data.old", "before.data", "after.data")
MEASURING = ("record", "stat", "top")
# perf mounts tracefs for all to see.
PRIVATE = ["unshare", "--mount"] if os.geteuid() == 0 else []
# A person types too slowly to be ahead of the recorder, and stops it in the end.
PRELUDE = """
set -eo pipefail
sudo() { "$@"; }
sleep() { command sleep 0.1; }
ctl() { for _ in $(seq 300); do perch ctl "$@" && return; sleep; done; false; }
"""
POSTLUDE = "\nfor job in $(jobs -p); do kill $job; wait $job; done\n"


def add_java(perch):
    bin = java_home(17) / "bin"
    (perch.folder / "bin" / "java").symlink_to(bin / "java")
    (perch.folder / "App.java").write_text(
        "class App { public static void main(String[] a) { String.format(\"%s\", 1); } }"
    )
    output_of(bin / "javac", "-J-XX:TieredStopAtLevel=1", "App.java", cwd=perch.folder)
    output_of(bin / "jar", "cfe", "app.jar", "App", "App.class", cwd=perch.folder)


def add_python(perch):
    python = conda_environment("python3.12", "python=3.12") / "bin" / "python3"
    (perch.folder / "bin" / "python3").symlink_to(python)
    (perch.folder / "job.py").write_text("sum(n * n for n in range(10**6))")


def add_node(perch):
    (perch.folder / "server.js").write_text("for (let n = 0; n < 1e7; n++);")


def add_perf_data(perch):
    command = "perf record -q -g -e cpu-clock -o perf.data ./program"
    if perch.spawn(*PRIVATE, *command.split()).wait() != 0:
        assert os.geteuid() != 0, "perf failed"
        pytest.skip("needs the right to use perf events")


def add_pprof(perch):
    for side in ("before", "after"):
        perch.run("export", f"{side}.data", "-o", f"{side}.pprof")


# What is made only for a block that has the word.
PROPS = {
    "app.jar": add_java,
    "job.py": add_python,
    "server.js": add_node,
    "perf.data": add_perf_data,
    "before.pprof": add_pprof,
}


def set_stage(perch):
    """What every page may take for granted."""
    for name in ("bin", "checkout"):
        (perch.folder / name).mkdir()
    (perch.folder / "bin" / "perch").symlink_to(PERCH)
    program = perch.compile("documented.c", "-g")
    for name in PROGRAMS:
        shutil.copy(program, perch.folder / name)
    recording = perch.record("sh", "-c", "./program; ./program; ./program", output="first.data")
    for name in RECORDINGS:
        shutil.copy(recording.path, perch.folder / name)


def confine(command, words, pid, cgroup):
    """A measuring command's options, aimed at `pid` or `cgroup` and at nothing else."""
    end = words.index("--") if "--" in words else len(words)
    options, program = words[:end], words[end:]
    values = {"-p": pid, "--pid": pid, "-t": pid, "--tid": pid, "-G": cgroup, "--cgroup": cgroup}
    for index, word in enumerate(options):
        if word in values:
            options[index + 1] = values[word]
        assert not re.match(r"-[A-Za-z]*[aptCG]|--(pid|tid|cgroup|cpu)=", word) or len(word) == 2, \
            f"write {word} as words of their own, so that it can be confined"
    given = set(options)
    is_wide = given & {"-a", "--all-cpus", "-C", "--cpu"} or (
        command == "top" and not program and not given & values.keys()
    )
    if is_wide and not given & {"-G", "--cgroup"}:
        options = ["-G", cgroup, *options]
    if "--duration" in given:
        options[options.index("--duration") + 1] = "0.2"
    elif (is_wide or given & values.keys()) and not program and "--paused" not in given:
        options = ["--duration", "0.2", *options]
    return options + program


def rewrite(line, pid, cgroup):
    """One line of a block as it is run. Only the part that calls perch changes."""
    assert "://" not in line, "a block with a URL must be marked as not run"
    line = re.sub(r"-- sleep \d+", "-- sleep 0.2", line)
    line = re.sub(r"\bperch (ctl \w+)( \d+)?", lambda m: m[1] + (f" {pid}" if m[2] else ""), line)
    demo = shlex.quote(str(ROOT / "firmware" / "demo"))
    line = re.sub(r"^make demo-rtos\b", f"make -sC {demo} OUT=$PWD/build/demo-rtos", line)
    assert not re.match(r"\s*(sudo )?(make (?!-sC)|apt|sysctl|systemctl)", line), \
        "a block that changes the system must be marked as not run"

    def confined(match):
        words = confine(match[1], shlex.split(match[2]), pid, cgroup)
        return shlex.join(["perch", match[1], *words]) + " "

    words = r"""(?:'[^']*'|"[^"]*"|[^|&;<>#'"])*"""
    return re.sub(rf"\bperch ({'|'.join(MEASURING)})\b({words})", confined, line)


class Stage:
    """A copy of what set_stage made, with a server running in `cgroup` if there is one."""

    def __init__(self, perch, template, cgroup):
        self.perch = perch
        self.cgroup = cgroup
        shutil.copytree(template.folder, perch.folder, symlinks=True, dirs_exist_ok=True)
        perch.environment["PATH"] = f"{perch.folder}/bin:{perch.environment['PATH']}"

    def start_server(self):
        words = (self.perch.folder / "server", "forever")
        return self.cgroup.spawn(self.perch, *words) if self.cgroup else self.perch.spawn(*words)

    def run(self, text):
        """Fails unless each command of the block succeeds."""
        for word, add in PROPS.items():
            if word in text and not (self.perch.folder / word).exists():
                add(self.perch)
        server = self.start_server()
        cgroup = self.cgroup.name if self.cgroup else "no-such-cgroup"
        lines = text.replace("\\\n", " ").splitlines()
        script = "\n".join(rewrite(line, str(server.pid), cgroup) for line in lines)
        shell = self.perch.spawn(*PRIVATE, "bash", "-c", f"{PRELUDE}set -x\n{script}{POSTLUDE}",
                                 stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        _, trace = shell.communicate(timeout=300)
        server.kill()
        assert shell.returncode == 0, trace[-3000:]
