"""perch as an ordinary user in a container, where perf_event_open is forbidden."""

import functools
import subprocess

import pytest
from conftest import perch_in_new_folder


class Confined:
    """Wraps an unprivileged Perch; programs are built once."""

    def __init__(self, perch):
        self.perch = perch
        self.folder = perch.folder
        self.compile = functools.cache(perch.compile)

    def under(self, also="", errno="EPERM"):
        """The launcher's words. `also` names more system calls to forbid."""
        return [self.compile("forbid.c"), f"perf_event_open,bpf,{also}".rstrip(","), errno]

    def record(self, *command, also="", errno="EPERM", **options):
        return self.perch.record(*command, under=self.under(also, errno), **options)

    def record_unchanged(self, *command, **options):
        """Checks that output and status are what they are without perch."""
        plain = self.perch.spawn(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        out, err = plain.communicate(timeout=180)
        status = plain.returncode if plain.returncode >= 0 else 128 - plain.returncode
        flags = ["-q", *options.pop("flags", ())]
        recording = self.record(*command, flags=flags, status=status, **options)
        assert (recording.result.stdout, recording.result.stderr) == (out, err)
        return recording


@pytest.fixture(scope="module", name="box")
def box_fixture():
    with perch_in_new_folder(ordinary=True) as perch:
        yield Confined(perch)


def notes(recording):
    return "\n".join(recording.info()["notes"])


def seconds(recording, stacks):
    """The time that some of a recording's stacks stand for."""
    return stacks.total * recording.info()["event_details"][0]["period"] / 1e9
