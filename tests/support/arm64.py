"""Debian's arm64 kernel and libraries, and perch built against them, all kept in build/arm64.

apt runs with a state of its own, so the system's architectures and packages stay as they are.
"""

import fcntl
import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.harness import ROOT

FOLDER = ROOT / "build" / "arm64"
SYSROOT = FOLDER / "sysroot"
COMPILER = "aarch64-linux-gnu-gcc"
C_LIBRARY = Path("/usr/aarch64-linux-gnu/lib")
LIBRARIES = SYSROOT / "usr" / "lib" / "aarch64-linux-gnu"
PACKAGES = """
    busybox-static libbpf-dev libbz2-1.0 libcapstone-dev libcapstone4 libdw-dev libdw1 libelf-dev
    libelf1 libiberty-dev liblzma-dev liblzma5 libzstd-dev libzstd1 zlib1g zlib1g-dev
""".split()
MODULES = ["brd"]


def run(*command, **options):
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout[-6000:]}"
    return done.stdout


def private_apt(state):
    """The options for an apt that knows only Debian's own archive, and only arm64."""
    for folder in ("lists/partial", "cache/archives/partial", "sources"):
        (state / folder).mkdir(parents=True)
    (state / "status").touch()
    for source in Path("/etc/apt/sources.list.d").glob("debian*"):
        shutil.copy(source, state / "sources")
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Acquire::Languages": "none",
        "Acquire::Retries": 3,
        "Dir::Cache": state / "cache",
        "Dir::Etc::SourceParts": state / "sources",
        "Dir::State": state,
        "Dir::State::status": state / "status",
    }
    # The system's hooks would act on the system's own lists.
    (state / "no-hooks.conf").write_text(
        "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
    )
    return ["-q", "-c", state / "no-hooks.conf", *(f"-o{k}={v}" for k, v in settings.items())]


def download(state):
    apt = private_apt(state)
    run("apt-get", *apt, "update")
    depends = run("apt-cache", *apt, "depends", "linux-image-cloud-arm64")
    kernel = re.search(r"Depends: (linux-image-\S+)", depends)[1]
    run("apt-get", *apt, "download", kernel, *PACKAGES, cwd=state)
    return sorted(state.glob("*.deb"))


def unpack_kernel(package):
    wanted = ["./boot/vmlinuz-*", *(f"*/{module}.ko*" for module in MODULES)]
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as files:
        run("tar", "-x", "-C", SYSROOT, "--wildcards", *wanted, stdin=files.stdout)


def gather_libraries():
    """Puts them in one folder, and keeps their links from leading out of the sysroot."""
    for library in SYSROOT.glob("lib/aarch64-linux-gnu/*"):
        library.rename(LIBRARIES / library.name)
    for link in LIBRARIES.iterdir():
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(target.name)


def fetch():
    stamp, contents = SYSROOT / "contents", " ".join(PACKAGES + MODULES)
    if stamp.exists() and stamp.read_text() == contents:
        return
    for stale in (FOLDER / "apt", SYSROOT):
        shutil.rmtree(stale, ignore_errors=True)
    SYSROOT.mkdir()
    for package in download(FOLDER / "apt"):
        if package.name.startswith("linux-image"):
            unpack_kernel(package)
        else:
            run("dpkg-deb", "--extract", package, SYSROOT)
    gather_libraries()
    shutil.rmtree(FOLDER / "apt")
    stamp.write_text(contents)


def build():
    settings = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "aarch64",
        "CMAKE_C_COMPILER": COMPILER,
        "CMAKE_BUILD_TYPE": "Guest",
        "CMAKE_C_FLAGS_GUEST": "-O1",
        "CMAKE_EXE_LINKER_FLAGS": f"-Wl,-rpath-link,{LIBRARIES}",
        "CMAKE_SKIP_RPATH": "ON",
        "CMAKE_RULE_MESSAGES": "OFF",
        "CMAKE_FIND_ROOT_PATH": SYSROOT,
        "CMAKE_FIND_ROOT_PATH_MODE_INCLUDE": "ONLY",
        "CMAKE_FIND_ROOT_PATH_MODE_LIBRARY": "ONLY",
        "PERCH_WERROR": "ON",
    }
    run("cmake", "-S", ROOT, "-B", FOLDER / "perch", *(f"-D{k}={v}" for k, v in settings.items()))
    run("cmake", "--build", FOLDER / "perch", "--parallel", str(os.cpu_count()))


@functools.cache
def prepare():
    """Fetches and builds what is missing or stale, once however many test processes ask."""
    if "ID=debian" not in Path("/etc/os-release").read_text().split():
        pytest.skip("the guest is made of Debian's packages, which need Debian's apt sources")
    FOLDER.mkdir(parents=True, exist_ok=True)
    with open(FOLDER / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        fetch()
        build()


def kernel():
    return next(SYSROOT.glob("boot/vmlinuz-*"))


def module(name):
    return next(SYSROOT.rglob(f"{name}.ko*"))
