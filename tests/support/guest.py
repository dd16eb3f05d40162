"""An emulated arm64 machine with a real PMU, where a test may do anything as root.

Each test file boots one of its own, and all share one build of perch:

    @pytest.fixture(scope="module")
    def guest(module_perch):
        machine = Guest(module_perch)
        machine.compile("shares.c")
        machine.run(profile="perch record -o shares.data ./shares 0.2")
        return machine

    def test_it(guest):
        assert guest.recording("profile", "shares.data").stacks().share("sixty") > 50

The machine has one CPU, which runs one instruction in each of its nanoseconds; a second of its time
takes several of ours. Its programs are perch and BusyBox. `as_user COMMAND` runs a command without
privileges. Debian's perf_event_paranoid is 3.
"""

import base64
import io
import shutil
import subprocess
import tarfile

from support import arm64
from support.harness import Recording

QEMU = [
    *"qemu-system-aarch64 -M virt -cpu cortex-a57 -smp 1 -m 512 -nographic -nic none".split(),
    *"-no-reboot -icount shift=0,sleep=off -append".split(),
    "console=ttyAMA0 panic=-1 quiet",
]
BEGIN, END = "begin-of-results", "end-of-results"
INIT = f"""#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin HOME=/work
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
cd /work
for step in /steps/*; do
    name=${{step#*-}}
    sh $step </dev/null >$name.out 2>$name.err
    echo $? >$name.status
done
dmesg -n 1
echo {BEGIN}
xargs rm -f </given
tar c . | gzip | base64
echo {END}
poweroff -f
"""
AS_USER = """#!/bin/sh
exec su user -c 'exec "$0" "$@"' -- "$@"
"""


class Guest:
    def __init__(self, perch):
        """`perch` is the host's: it lends its folder, and reads the recordings afterwards."""
        arm64.prepare()
        self.perch = perch
        self.root = perch.folder / "guest-root"
        self.work = self.root / "work"  # where the steps start
        self.results = perch.folder / "guest-results"  # what they left there
        self._make_root()

    def _make_root(self):
        for name in "bin dev etc lib proc steps sys tmp work".split():
            (self.root / name).mkdir(parents=True)
        shutil.copy(next(arm64.SYSROOT.rglob("bin/busybox")), self.root / "bin")
        shutil.copy(arm64.FOLDER / "perch" / "perch", self.root / "bin")
        for name in ("ld-linux-aarch64.so.1", "libc.so.6", "libm.so.6", "libgcc_s.so.1"):
            shutil.copy(arm64.C_LIBRARY / name, self.root / "lib")
        for library in arm64.LIBRARIES.glob("*.so.*"):
            shutil.copy(library, self.root / "lib")
        (self.root / "init").write_text(INIT)
        (self.root / "bin" / "as_user").write_text(AS_USER)
        (self.root / "etc" / "passwd").write_text("user:x:1000:1000::/work:/bin/sh\n")
        (self.root / "etc" / "group").write_text("user:x:1000:\n")

    def compile(self, source, *flags, output=None):
        """Builds a file of tests/programs into the steps' folder."""
        built = self.perch.compile(source, *flags, output=output, compiler=arm64.COMPILER)
        shutil.move(built, self.work)

    def add_module(self, name):
        """Puts NAME.ko, one of arm64.MODULES, in the steps' folder."""
        shutil.copy(arm64.module(name), self.work / f"{name}.ko")

    def _pack(self, steps):
        for number, (name, script) in enumerate(steps.items()):
            (self.root / "steps" / f"{number:03}-{name}").write_text(script)
        (self.root / "given").write_text("".join(f"./{f.name}\n" for f in self.work.iterdir()))
        paths = [self.root, *self.root.rglob("*")]
        for path in paths:
            path.chmod(0o1777 if path.name in ("tmp", "work") else 0o755)
        names = "".join(f"{path.relative_to(self.root)}\n" for path in paths)
        image = self.perch.folder / "guest.cpio"
        arm64.run("cpio", "-o", "-H", "newc", "-R", "0:0", "-O", image, input=names, cwd=self.root)
        return image

    def run(self, timeout=600, **steps):
        """Boots, runs each step's shell script as root in turn, and powers off."""
        command = [*QEMU, "-kernel", arm64.kernel(), "-initrd", self._pack(steps)]
        console = arm64.run(*command, stdin=subprocess.DEVNULL, timeout=timeout, errors="replace")
        assert END in console, f"the guest did not finish:\n{console[-4000:]}"
        packed = base64.b64decode(console.partition(BEGIN)[2].partition(END)[0])
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(self.results, [item for item in archive if item.isfile()])

    def step(self, name, status=0):
        """How a step ended. Checks its status unless that is None."""
        code, out, err = (self.read(f"{name}.{part}") for part in ("status", "out", "err"))
        assert status in (None, int(code)), f"{name}: status {code}{err}"
        return subprocess.CompletedProcess(name, int(code), out, err)

    def read(self, file):
        return (self.results / file).read_text(errors="surrogateescape")

    def recording(self, step, file):
        return Recording(self.perch, self.results / file, self.step(step))
