"""What tests need of the machine and the user."""

import os
import platform
from pathlib import Path

import pytest

IS_ROOT = os.geteuid() == 0
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
# perf mounts tracefs by itself, so root gives it mounts of its own.
PERF = ("unshare", "--mount", "perf") if IS_ROOT else ("perf",)

needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
usual_paranoia = pytest.mark.skipif(PARANOID != 2, reason="needs kernel.perf_event_paranoid at 2")

BPF_SAMPLER = pytest.param("bpf", marks=needs_root)


def give_up(reason):
    """For what CI must have: there the test fails, and elsewhere it is skipped."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
