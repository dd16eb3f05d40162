"""The systemd unit: as systemd reads it, and its command line with its capabilities."""

import re
import subprocess

from support.harness import NOBODY, PERCH, ROOT
from support.served import Attached, Served

UNIT = (ROOT / "systemd" / "perch.service").read_text()


def setting(name):
    return " ".join(re.findall(rf"^{name}=(.*)", UNIT, re.M))


def test_systemd_finds_nothing_wrong(perch):
    unit = perch.folder / "perch.service"
    unit.write_text(UNIT.replace("ExecStart=perch", f'ExecStart="{PERCH}"'))
    command = ["systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and "perch.service" not in result.stderr, result.stderr


def test_its_capabilities_reach_another_users_private_program(root_perch, cgroup):
    private = root_perch.folder / "private"
    private.mkdir(0o700)
    program = root_perch.compile("served.c", output="private/served")
    subprocess.run(["chown", "-R", str(NOBODY), private], check=True)
    as_nobody = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
    server = Served(root_perch.spawn, *cgroup.enter, *as_nobody, program, "phases")

    kept = setting("CapabilityBoundingSet").lower().replace("cap_", "+").split()
    under = ("unshare", "--mount", "setpriv", "--no-new-privs", "--bounding-set",
             ",".join(["-all", *kept]))
    line = setting("ExecStart").replace("${STATE_DIRECTORY}", str(root_perch.folder))
    flags = line.replace("$PERCH_OPTIONS", f"-G {cgroup.name}").split()[2:]
    assert cgroup.name in flags
    recorder = Attached(root_perch, *flags, under=under)
    server.work()
    server.work()
    recorder.process.terminate()
    recorder.finish(interrupt=False)
    assert root_perch.open("recordings").stacks().share("_start", "main", "phases") > 80
