"""What scripts/package makes, and what the portable packages hold for each processor."""

import os
import re
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness.machine import CHECKOUT

from .steps import ARCHES, PACKAGES, built, files_in, output

SCRIPT = CHECKOUT / "scripts/package"
ELF_MACHINES = {"x86_64": "X86-64", "aarch64": "AArch64"}


def from_tarball(arch, folder):
    output("tar", "xf", built("tar.gz", arch), "-C", folder, "--strip-components=1")
    return folder


def from_rpm(arch, folder):
    script = 'rpm2cpio "$1" | cpio --quiet --extract --make-directories'
    output("bash", "-o", "pipefail", "-c", script, "-", built("rpm", arch), cwd=folder)
    return folder / "usr"


def from_wheel(arch, folder):
    zipfile.ZipFile(built("whl", arch)).extractall(folder)
    source = CHECKOUT / "agent/notebook/giveway_notebook"
    assert files_in(folder / source.name) == {f for f in files_in(source) if "pycache" not in f}
    [data] = folder.glob("*.data")
    (data / "scripts").rename(data / "data/bin")
    return data / "data"


def test_the_files_have_their_names(deb):
    version = output("dpkg-deb", "--field", deb, "Version").strip()
    names = {f"giveway_{version}_{output('dpkg', '--print-architecture').strip()}.deb"}
    names.add(f"giveway-spark-{version}.jar")
    for arch in ARCHES:
        names.add(f"giveway-{version}-linux-{arch}.tar.gz")
        names.add(f"giveway-{version}-1.{arch}.rpm")
        names.add(f"giveway_notebook-{version}+programs-py3-none-manylinux_2_28_{arch}.whl")
    assert {path.name for path in PACKAGES.iterdir() if path.is_file()} == names


@pytest.mark.parametrize("arch", ARCHES)
@pytest.mark.parametrize("unpack", [from_tarball, from_rpm, from_wheel])
def test_it_holds_the_whole_portable_build_with_its_licences(unpack, arch, tmp_path):
    tree = unpack(arch, tmp_path)
    prefix = Path(os.environ["GIVEWAY_BUILD"], "portable", arch, "prefix")
    installed = files_in(prefix)
    assert {"bin/giveway-shuffle", "share/giveway/giveway-spark.jar"} < installed
    assert any(re.search("third-party/.*openssl", name, re.IGNORECASE) for name in installed)
    for name in installed:
        # The .rpm's units have fewer settings.
        if name.endswith(".service") and unpack is from_rpm:
            assert (tree / name).is_file()
        else:
            assert (tree / name).read_bytes() == (prefix / name).read_bytes(), name
    for name in ["giveway", "giveway-shuffle"]:
        assert ELF_MACHINES[arch] in output("readelf", "--file-header", tree / "bin" / name)
        assert "\\-\\-help" in output("zcat", tree / f"share/man/man1/{name}.1.gz")


def test_without_micromamba_it_makes_what_the_first_release_did(deb, tmp_path):
    (tmp_path / "bin").mkdir()
    # The script may have yet to install it.
    (tmp_path / "bin/patchelf").symlink_to("/usr/bin/patchelf")
    for program in [*Path("/usr/bin").iterdir(), *Path("/usr/sbin").iterdir()]:
        link = tmp_path / "bin" / program.name
        if program.name != "micromamba" and not link.is_symlink():
            link.symlink_to(program)
    env = os.environ | {"PATH": str(tmp_path / "bin")}
    done = subprocess.run([SCRIPT, tmp_path / "a b"], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    [tarball] = (tmp_path / "a b").glob("giveway-*.tar.gz")
    assert done.stdout.splitlines() == [f"{tmp_path}/a b/{deb.name}", str(tarball)]
    assert "portable packages need micromamba" in done.stderr
    output("tar", "xf", tarball, "-C", tmp_path)
    [program] = tmp_path.glob("giveway-*/bin/giveway")
    assert f"{program.parent}/../lib/giveway/libfmt" in output("ldd", program)
    assert "giveway-spark.jar" in output(program, "conf")


@pytest.mark.core
@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--only", "deb,snap"], "'snap' is not one of: deb jar wheel rpm tarball"),
        (["--only="], "'' is not one of"),
        (["--arch", "arm64"], "'arm64' is not one of: x86_64 aarch64"),
        (["--all"], "--all"),
        (["one", "two"], "one folder"),
    ],
)
def test_wrong_usage_is_refused(words, complaint, tmp_path):
    done = subprocess.run([SCRIPT, *words], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr
