"""Builds and boots firmware, and writes captures from the format's description."""

import struct
import subprocess
import zlib

from support.harness import ROOT, output_of

FIRMWARE = ROOT / "firmware"
IMAGES = ROOT / "tests" / "firmware"
CORE = [FIRMWARE / f"perch_{name}.c" for name in ("rtos", "save", "callers")]
FREESTANDING = ["-std=c11", "-ffreestanding", "-Wall", "-Wextra", "-Werror", f"-I{FIRMWARE}"]
RUN, IMAGE, TASK, PLACES = 1, 2, 3, 4


def run_cortex_m(folder, *options, **variables):
    """Leaves capture.bin, firmware.elf and firmware.map in `folder`."""
    variables = {"OUT": folder, "OPTIONS": " ".join(options), **variables}
    output_of("make", "-sC", FIRMWARE / "demo", *(f"{k}={v}" for k, v in variables.items()))
    return folder


def run_x86(folder):
    """The same for the PC image, built with clang and lld."""
    folder.mkdir()
    sources = [*CORE, FIRMWARE / "ports" / "x86.c", *IMAGES.glob("x86_*")]
    flags = ["--target=i386-none-elf", "-march=i486", "-Os", "-g", "-fomit-frame-pointer"]
    output_of("clang", *flags, *FREESTANDING, "-c", *sources, cwd=folder)
    output_of("ld.lld", "-T", IMAGES / "x86.ld", *sorted(folder.glob("*.o")), "-o", "firmware.elf",
              "-Map=firmware.map", cwd=folder)
    output_of("qemu-system-i386", "-nodefaults", "-display", "none", "-no-reboot", "-icount",
              "shift=5,sleep=off", "-debugcon", "file:capture.bin", "-kernel", "firmware.elf",
              cwd=folder, stdin=subprocess.DEVNULL)
    return folder


def text_capture(frames, first=0, version=1):
    """Lines for pairs of a frame type and its words."""
    lines = []
    for number, (kind, words) in enumerate(frames, first):
        head = kind | len(words) << 8 | version << 12 | number % 65536 << 16
        body = struct.pack(f"<{len(words) + 1}I", head, *words)
        lines.append("@perch:" + (body + struct.pack("<I", zlib.crc32(body))).hex() + "\r\n")
    return "".join(lines)


def frames_of(counts, period=1000000):
    """One save of Thumb firmware whose task 1 was so often at each address."""
    totals = [period, sum(counts.values()), 0, 0]
    places = [(PLACES, [count << 12 | 1, pc, 0]) for pc, count in counts.items()]
    return [(RUN, [0x101, *totals]), *places, (RUN, [0x201, *totals])]
