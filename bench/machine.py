"""An x86-64 guest with Debian's kernel and no network, for what needs a system setting changed.

Its root is this machine's, shared read-only by 9p, under an overlay in the guest's memory.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from common import BUILD, Bench, Command

PACKAGES = BUILD / "amd64"
MODULES = """
    virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci
    netfs fscache 9pnet 9pnet_virtio 9p overlay
""".split()  # each after those that it needs
QEMU = """
    qemu-system-x86_64 -nodefaults -display none -no-reboot -nic none -smp 1 -m 3G
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap
    -serial stdio -serial file:output -initrd initrd
""".split()
KVM = "-accel kvm -cpu host".split()
# A nanosecond is an instruction. With ERMS, each byte of a copy would count as one.
EMULATED = "-accel tcg -icount shift=0,sleep=off -cpu max,-erms,-fsrm,-la57".split()
MARK = "perch_bench=1"
INIT = """#!/busybox sh
set -e
/busybox mkdir -p /bin /host /memory /merged
/busybox --install -s /bin
for module in {modules}; do insmod /$module.ko; done
mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
mount -t tmpfs memory /memory
mkdir /memory/upper /memory/work
mount -t overlay -o lowerdir=/host,upperdir=/memory/upper,workdir=/memory/work root /merged
mount -t proc proc /merged/proc
mount -t sysfs sysfs /merged/sys
mount -t devtmpfs devtmpfs /merged/dev
chroot /merged {command} >/merged/dev/ttyS1 || true
poweroff -f
"""


def fetch_packages(bench: Bench) -> None:
    """Unpacks the kernel and BusyBox into the build folder, once. Nothing is installed."""
    if PACKAGES.exists():
        return
    depends = bench.output(["apt-cache", "depends", "linux-image-amd64"])
    kernel = re.findall(r": (linux-image-\S+)", depends)[0]
    bench.output(["apt-get", "download", kernel, "busybox-static"])
    for package in bench.folder.glob("*.deb"):
        bench.output(["dpkg-deb", "--extract", package, "unpacked"])
    wanted = bench.folder / "wanted"
    wanted.mkdir()
    for name in ("bin/busybox", "vmlinuz-*", *(f"{module}.ko" for module in MODULES)):
        shutil.copy(next((bench.folder / "unpacked").rglob(name)), wanted)
    shutil.move(wanted, PACKAGES)


def boot(bench: Bench, processor: list[str], command: Command, timeout: float) -> str:
    """Runs a command as the guest's root, and gives its output. Its errors go to ours."""
    fetch_packages(bench)
    root = bench.folder / "initial-root"
    shutil.copytree(PACKAGES, root, ignore=shutil.ignore_patterns("vmlinuz-*"), dirs_exist_ok=True)
    words = shlex.join(map(str, command))
    (root / "init").write_text(INIT.format(modules=" ".join(MODULES), command=words))
    (root / "init").chmod(0o755)
    bench.output(["sh", "-c", f"cd {root.name} && ls | cpio -o -H newc >../initrd"])
    kernel = next(PACKAGES.glob("vmlinuz-*"))
    options = ["-kernel", str(kernel), "-append", f"console=ttyS0 panic=-1 loglevel=1 {MARK}"]
    subprocess.run([*QEMU, *processor, *options], cwd=bench.folder, stdin=subprocess.DEVNULL,
                   stdout=2, timeout=timeout, check=True)
    return (bench.folder / "output").read_text()


def kvm_works(bench: Bench) -> bool:
    """Within a virtual machine, /dev/kvm may open and yet run no guest."""
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    try:
        return "booted" in boot(bench, KVM, ["echo", "booted"], timeout=10)
    except subprocess.SubprocessError:
        return False


def is_guest() -> bool:
    return MARK in Path("/proc/cmdline").read_text().split()


def copy_up(path: Path) -> None:
    """Any change to a file or link moves it into the overlay. So go all the links on its way."""
    for part in (*reversed(path.parents), path):
        if part.is_symlink() or part.is_file():
            os.lchown(part, 0, 0)
        if part.is_symlink():
            copy_up(part.parent / part.readlink())


def keep_in_memory(bench: Bench, command: Command) -> None:
    """In the guest: moves the files that a command uses off 9p.

    The page cache is not enough, as 9p asks the host at each open and each link.
    """
    bench.cost(["strace", "-f", "-y", "-e", "trace=%file", "-o", "calls", *command])
    for name in set(re.findall(r'["<](/[^">]+)', (bench.folder / "calls").read_text())):
        if not name.startswith(("/proc", "/sys", "/dev")):
            copy_up(Path(name))


def host_requests() -> int:
    """In the guest: how many answers 9p has had so far."""
    lines = Path("/proc/interrupts").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if "virtio" in line)
