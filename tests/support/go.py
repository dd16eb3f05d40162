"""Builds the programs in tests/programs/go."""

import os

from support.conda import conda_environment, own_cache
from support.harness import PROGRAMS
from support.names import tool

ENTRIES = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go", "runtime.mcall"}
GAP = "[missing frames]"


def go_command(version):
    """The function table changed with Go 1.20, and the runtime's frames with 1.21."""
    return "go" if version == "debian" else conda_environment("go", "go-nocgo>=1.22") / "bin" / "go"


def build_go(perch, version, package, *flags, output=None, **variables):
    program = perch.folder / (output or f"{package}-{version}")
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(perch.folder),
        "GOCACHE": str(own_cache() / f"go-build-{version}"),
        "GOTOOLCHAIN": "local",
        "GOPROXY": "off",
        "CC": "gcc",
        "CGO_ENABLED": "1",
        "CGO_CFLAGS": "-O2 -g -fno-omit-frame-pointer",
        **variables,
    }
    # Each mode costs a build of the runtime, so each version is tried in one.
    mode = "-buildmode=pie" if version == "newer" else "-buildmode=exe"
    command = [go_command(version), "build", "-buildvcs=false", mode, *flags, "-o", program]
    tool(perch, *command, f"./{package}", cwd=PROGRAMS / "go", env=environment)
    return program


def assert_entries_are_real(stacks):
    """Samples of a process that is starting or ending may have no Go in them."""
    in_go = stacks.whole().where(lambda frames: any(f.startswith("runtime.") for f in frames))
    assert {frames[0] for frames, _ in in_go.pairs} <= ENTRIES, stacks
