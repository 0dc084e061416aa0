"""Asks the `giveway` program."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


class GivewayError(Exception):
    """The message is a clause for the user."""


def locate(program: str) -> str:
    """Plain `giveway` is the one that pip installed with this package, which PATH may lack."""
    site = Path(__file__).parents[1]
    # After pip's --target, and otherwise PREFIX/lib/python3.N/site-packages.
    for prefix in (site, site.parent.parent.parent):
        if program == "giveway" and os.path.exists(prefix / "lib/giveway/package"):
            return str(prefix / "bin/giveway")
    return program


def ask(
    arguments: Sequence[str], env: Mapping[str, str], timeout: float, cwd: str | None = None
) -> dict[str, Any]:
    """The JSON object that it prints. `env` says which program, and is its environment."""
    program = locate(env.get("GIVEWAY_PROGRAM") or "giveway")
    try:
        done = subprocess.run(
            [program, *arguments],
            env=env,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
        )
    except OSError as error:
        raise GivewayError(f"cannot run {program}: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise GivewayError(f"{program} gave no answer within {timeout:g} s") from error
    try:
        answer = json.loads(done.stdout.decode(errors="replace"))
    except ValueError:
        answer = None
    # Despite a mistake in the configuration, `status` shows what it can.
    if done.returncode != 0 and not (isinstance(answer, dict) and answer.get("config_error")):
        complaint = done.stderr.decode(errors="replace").strip()[-1000:].removeprefix("giveway: ")
        raise GivewayError(complaint or f"{program} ended with status {done.returncode}")
    if not isinstance(answer, dict) or answer.get("version") != 1:
        raise GivewayError(f"{program} gave an answer that this giveway-notebook cannot read")
    return answer
