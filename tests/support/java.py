"""JDKs, and the programs of tests/programs/java."""

import os
import shutil
import subprocess

from support.conda import conda_environment
from support.harness import PROGRAMS

RELEASES = (17, 21, 25)
SOURCES = PROGRAMS / "java"


def java_home(release):
    return conda_environment(f"jdk{release}", f"openjdk={release}") / "lib" / "jvm"


def compile_programs(folder):
    javac = [java_home(min(RELEASES)) / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-g"]
    strict = ["-Xlint:all", "-Werror", "-encoding", "UTF-8"]
    subprocess.run([*javac, *strict, "-d", folder, *SOURCES.glob("*.java")], check=True)


def mirror_jdk(release, folder):
    """A JDK of links but for what finds its home by its own path. Gives its java and its libjvm."""
    home = java_home(release)
    shutil.copytree(home, folder, copy_function=os.symlink, ignore_dangling_symlinks=True)
    for name in ("bin/java", "lib/libjli.so", "lib/server/libjvm.so"):
        (folder / name).unlink()
        shutil.copy(home / name, folder / name)
    return folder / "bin/java", folder / "lib/server/libjvm.so"
