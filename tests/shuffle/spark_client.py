"""Runs the Java programs in check/, which scripts/lib/shuffle.sh has compiled."""

import os
import subprocess


def java(main_class, *arguments, spark="MAIN", jvm=()):
    """The command line. `spark` is OLDEST, MAIN or NEWEST."""
    home = os.environ[f"SPARK_HOME_{spark}"]
    classpath = f"{os.environ['SHUFFLE_CHECK_CLASSES']}:{home}/jars/*"
    return ["java", *jvm, "-cp", classpath, f"giveway.check.{main_class}", *map(str, arguments)]


def shuffle_check(mode, server, root, *arguments, **options):
    """Returns the exit status and the output."""
    command = java(
        "ShuffleCheck", mode, server.bind, server.port, "--dir", root, *arguments, **options
    )
    done = subprocess.run(
        command,
        env=os.environ | {"LC_ALL": "C.UTF-8"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    return done.returncode, done.stdout
