"""Language runtimes that Debian does not have, from conda-forge."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from support.marks import give_up

# Outside the checkout and any home, so that every user can run what is in it.
CACHE = Path(os.environ.get("PERCH_TEST_CACHE", f"/var/tmp/perch-test-cache-{os.geteuid()}"))


def find_micromamba():
    program = shutil.which("micromamba")
    if not program:
        give_up("needs micromamba, to install a runtime from conda-forge")
    return program


def create(prefix, packages):
    shutil.rmtree(prefix, ignore_errors=True)
    command = [find_micromamba(), "create", "-y", "-p", prefix, "-c", "conda-forge"]
    # A new hard link to a library looks like a change of it to another test's recorder.
    command.append("--always-copy")
    result = subprocess.run([*command, *packages], capture_output=True, text=True, umask=0o022)
    said = result.stdout[-1000:] + result.stderr
    assert result.returncode == 0, f"cannot install {' '.join(packages)}: {said}"


def own_cache():
    CACHE.mkdir(parents=True, exist_ok=True)
    assert CACHE.lstat().st_uid == os.geteuid(), f"{CACHE} belongs to another user"
    CACHE.chmod(0o755)
    return CACHE


def conda_environment(name, *packages):
    """The folder of an environment with these packages, which is made on first use."""
    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    prefix = own_cache() / f"{name}-{digest}"
    with open(CACHE / f"{prefix.name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".complete").exists():
            create(prefix, packages)
            (prefix / ".complete").touch()
    return prefix
