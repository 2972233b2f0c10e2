"""Run the tests, after installing whatever they need. Arguments go to pytest.

python scripts/test.py -k catalogue
"""

import glob
import os
import shutil
import subprocess
import sys

import environment

# Programs that tests start, each with the Debian package that holds it. A program is a name on
# PATH or an absolute path, which may hold a *.
SYSTEM_PACKAGES = {
    "chromium": "chromium",
    "curl": "curl",
    "exiftool": "libimage-exiftool-perl",
    "ffmpeg": "ffmpeg",
    "firefox-esr": "firefox-esr",
    "git": "git",
    "mogrify": "imagemagick",
    "npm": "npm",
    "/usr/lib/postgresql/*/bin/initdb": "postgresql",
}


def is_installed(program):
    return any(map(shutil.which, [program, *glob.glob(program)]))  # noqa: PTH207


def install_system_packages():
    missing = [package for name, package in SYSTEM_PACKAGES.items() if not is_installed(name)]
    if not missing:
        return
    if not shutil.which("apt-get") or os.geteuid() != 0:
        print(f"Some tests will skip until you install: {' '.join(missing)}.", file=sys.stderr)
        return
    unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    for step in (["update"], ["install", "--yes", "--no-install-recommends", *missing]):
        if subprocess.call(["apt-get", "-qq", *step], env=unattended):
            environment.fail(f"apt-get could not install {' '.join(missing)}.")


def install_python_packages():
    groups = environment.project()["dependency-groups"]
    extras = environment.extra("server") + environment.extra("cluster")
    environment.install("test", ["--editable", ".", *extras, *groups["test"]])
    environment.install("peer", groups["peers"], optional=True)


def install_axe():
    """It checks the review page's accessibility."""
    folder = environment.ROOT / "build"
    if (npm := shutil.which("npm")) and not (folder / "node_modules/axe-core").exists():
        options = "--prefix", folder, "--no-save", "--ignore-scripts", "--no-audit", "--silent"
        if subprocess.call([npm, "install", *options, "axe-core@4.14.1"], stdout=sys.stderr):
            print("Going on without axe-core.", file=sys.stderr)


install_system_packages()
install_python_packages()
install_axe()
os.chdir(environment.ROOT)
# The tests start hundreds of processes, and each would compile the package anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# There is already a process for each core.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
environment.become("pytest", ["--numprocesses=auto", "--dist=worksteal", *sys.argv[1:]])
