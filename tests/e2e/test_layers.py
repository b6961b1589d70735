"""No circle of includes or imports, between modules or between folders.

A module is a C file with the header of its name, or a TypeScript file. A C file with no header of
its own, such as a kernel, is a module by itself. Run as a program, this prints the circles.
"""

import graphlib
import os
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PARTS = ["common", "server", "client"]
INCLUDE = re.compile(r'^#\s*include "([^"]+)"', re.MULTILINE)
IMPORT = re.compile(r'\bfrom "(\.[^"]*)"')


def sources(root):
    for part in PARTS:
        for folder, folders, names in os.walk(root / part):
            folders[:] = [name for name in folders if name not in ("node_modules", "test")]
            yield from (
                Path(folder, name) for name in names if name.endswith((".c", ".h", ".ts", ".tsx"))
            )


def used_by(file, root):
    text = file.read_text()
    if file.suffix in (".ts", ".tsx"):
        paths = [(file.parent / name).resolve() for name in IMPORT.findall(text)]
        return [path.with_suffix(suffix) for path in paths for suffix in (".ts", ".tsx")]
    bases = [file.parent, root / "common/include", *(root / part for part in PARTS)]
    return [base / name for name in INCLUDE.findall(text) for base in bases]


def module(file):
    return file.with_suffix("")


def folder(file):
    return file.parent


def circles(root, group):
    uses = defaultdict(set)
    for file in sorted(sources(root)):
        used = {group(other) for other in used_by(file, root) if other.is_file()}
        uses[group(file)] |= used - {group(file)}
    found = []
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return found
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            uses[circle[0]].remove(circle[1])
            found.append(" -> ".join(str(node.relative_to(root)) for node in circle))


@pytest.mark.parametrize("group", [module, folder])
def test_includes_go_one_way(group):
    assert circles(ROOT, group) == []


def test_circles_are_found(tmp_path):
    for name, text in {
        "common/a/one.h": "",
        "common/a/one.c": '#include "a/one.h"\n#include "b/two.h"',
        "common/b/two.h": '#include "a/one.h"',
        "client/web/x.ts": 'import { y } from "./y";',
        "client/web/y.ts": 'import type { x } from "./x.ts";',
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def members(group):
        return sorted(sorted(set(circle.split(" -> "))) for circle in circles(tmp_path, group))

    assert members(module) == [["client/web/x", "client/web/y"], ["common/a/one", "common/b/two"]]
    assert members(folder) == [["common/a", "common/b"]]


if __name__ == "__main__":
    print("\n".join(circles(ROOT, folder) + circles(ROOT, module)))
