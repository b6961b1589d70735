"""A checkout whose ./run serves the programs that are already built."""

import os
import shutil

import harness


def command(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def make_checkout(folder):
    """Its build does nothing, and every package counts as installed."""
    (folder / "build" / "libyaml").mkdir(parents=True)
    (folder / "build" / "bin").symlink_to(harness.BUILD / "bin")
    (folder / "fakes").mkdir()
    command(folder / "fakes" / "cmake", "exit 0")
    command(folder / "fakes" / "dpkg-query", "echo installed")
    shutil.copy(harness.SOURCE / "run", folder)
    return folder


def path_of(checkout):
    return {"PATH": f"{checkout / 'fakes'}:{os.environ['PATH']}"}
