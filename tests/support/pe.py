"""Builds PE files, and tells what is in them."""

import functools
import re
import subprocess
from pathlib import Path

from support.harness import PROGRAMS
from support.names import instructions, tool

SOURCES = PROGRAMS / "windows"
WINE_DLLS = Path("/usr/lib/x86_64-linux-gnu/wine/x86_64-windows")
MINGW = "x86_64-w64-mingw32"
AS_DLL = ("-shared", "-nostdlib", "-Wl,-e,open_leaf", "-lkernel32")


@functools.cache
def compilers():
    libgcc = subprocess.check_output([f"{MINGW}-gcc", "-print-libgcc-file-name"], text=True)
    clang = ("clang", f"--target={MINGW}", "-fuse-ld=lld", f"-L{Path(libgcc.strip()).parent}")
    return {"gcc": (f"{MINGW}-gcc",), "clang": clang}


def build(perch, compiler, source, output, *flags):
    tool(perch, *compilers()[compiler], "-O2", SOURCES / source, *flags, "-o", output)
    return perch.folder / output


def header(perch, image, field):
    listing = tool(perch, f"{MINGW}-objdump", "-p", image)
    return int(re.search(rf"^{field}\s+(\w+)$", listing, re.M)[1], 16)


def functions(perch, image):
    """As names.instructions, with addresses relative to the image's base."""
    base = header(perch, image, "ImageBase")
    found = instructions(perch, image)
    return {name: [at - base for at in addresses] for name, addresses in found.items()}
