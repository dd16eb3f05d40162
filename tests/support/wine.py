"""perch.exe, and programs for Windows, under Wine."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.harness import PROGRAMS, ROOT, Perch
from support.pe import MINGW, compilers

BUILD = Path(os.environ.get("PERCH_WINDOWS", ROOT / "build" / "windows"))
PREFIX = Path(os.environ.get("PERCH_WINE_PREFIX", BUILD / f"wine-{os.geteuid()}"))
# Debian's `wine` is a script that complains of the missing 32-bit half.
WINE = shutil.which("wine64", path="/usr/lib/wine:" + os.environ["PATH"]) or "wine"
SERVER = shutil.which("wineserver64", path="/usr/lib/wine") or "wineserver"
ENVIRONMENT = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
}


def start_wine():
    """Makes the prefix at first. Wine's own processes begin here and stay a while, so that no test
    waits for them, nor lends them its pipes."""
    with open(f"{PREFIX}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        PREFIX.mkdir(exist_ok=True)
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "cwd": "/",
                   "stderr": subprocess.DEVNULL, "start_new_session": True,
                   "env": {"PATH": os.environ["PATH"], "LANG": "C.UTF-8",
                           "HOME": str(PREFIX), **ENVIRONMENT}}
        subprocess.run([SERVER, "-p10"], **options)
        subprocess.run([WINE, "cmd", "/c", "exit"], check=True, **options)


class WinePerch(Perch):
    """perch.exe in a folder of its own."""

    def __init__(self, folder):
        super().__init__(folder)
        self.program = BUILD / "perch.exe"
        assert self.program.exists(), "run `make windows` first"
        self.environment.update(ENVIRONMENT)
        start_wine()

    def spawn(self, *command, **options):
        """Starts any program for Windows."""
        return super().spawn(WINE, *command, **options)

    def compile(self, source, *flags, output=None, compiler=None):
        """With MinGW; or with "clang", which writes a PDB."""
        source = PROGRAMS / source
        program = self.folder / (output or source.stem + ".exe")
        command = [compiler or MINGW + ("-g++" if source.suffix == ".cpp" else "-gcc")]
        if compiler == "clang":
            pdb = program.with_suffix(".pdb")
            command = [*compilers()["clang"], "-g", "-gcodeview", f"-Wl,--pdb={pdb}"]
        command += ["-O2", f"-I{PROGRAMS}", source, *flags, "-o", program]
        subprocess.run(command, check=True, cwd=self.folder)
        return program


@contextmanager
def wine_in_new_folder():
    with tempfile.TemporaryDirectory(prefix="perch-test-") as folder:
        runner = WinePerch(Path(folder))
        try:
            yield runner
        finally:
            runner.close()


@pytest.fixture
def wine():
    with wine_in_new_folder() as runner:
        yield runner


@pytest.fixture(scope="module")
def module_wine():
    with wine_in_new_folder() as runner:
        yield runner
