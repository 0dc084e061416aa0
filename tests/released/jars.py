"""What the jars under test offer to Spark, Hadoop and notebooks, read with javap."""

import os
import re
import subprocess
import zipfile
from pathlib import Path

from released import commands


def _jar(name):
    return Path(os.environ["GIVEWAY_PREFIX"], "share/giveway", name)


def _javap(jar, entry, *flags):
    command = ["javap", *flags, "-cp", _jar(jar), entry.removesuffix(".class")]
    return subprocess.check_output(command, text=True, timeout=120)


def signatures():
    """The supertypes and public members of the classes that are loaded by name."""
    found = []
    for jar, entry in map(str.split, commands.classes()):
        lines = _javap(jar, entry, "-public").splitlines()
        found += [f"{Path(entry).stem}: {line.strip(' ;{')}" for line in lines if "public" in line]
    with zipfile.ZipFile(_jar("giveway-spark.jar")) as archive:
        manifest = archive.read("META-INF/MANIFEST.MF").decode()
    return found + re.findall(r"Premain-Class: \S+", manifest)


def plugin_settings():
    """Those that the plugin both lists as known, and reads."""
    with zipfile.ZipFile(_jar("giveway-spark.jar")) as archive:
        [entry] = [name for name in archive.namelist() if b"is not a setting" in archive.read(name)]
    reading, _, listing = _javap("giveway-spark.jar", entry, "-c", "-p").partition("static {};")
    read, known = (set(re.findall(r"// String (\S+)", code)) for code in [reading, listing])
    [prefix] = {text for text in read if text.endswith("giveway.")}
    return sorted(prefix + name for name in read & known)


def names():
    return {"signatures": signatures(), "plugin_settings": plugin_settings()}
