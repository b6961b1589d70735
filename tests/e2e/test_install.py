"""What `cmake --install` and the Debian package put in place. tests/install/bare_system.sh does the
same from a fresh clone, on a system that has nothing else."""

import gzip
import json
import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, SOURCE, environment, run

CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M))
HAS_PAGE = CACHE["SKYBURST_WEB"] == "ON"

pytestmark = pytest.mark.skipif(bool(CACHE["SKYBURST_SANITIZE"]), reason="a sanitizer build")

PROGRAM = r"""
#include <skyburst.h>
#include <stdio.h>

int main(void) {
    sb_system *system = sb_system_new(800, 600, 1);
    sb_system_add(system, (sb_particle){.x = 400, .y = 300, .kind = SB_FIREWORK});
    sb_system_move(system);
    printf("%zu", sb_system_count(system));
    sb_system_free(system);
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(burst C)
find_package(skyburst 1.0 REQUIRED)
add_executable(burst burst.c)
target_link_libraries(burst skyburst::skyburst)
"""


def tool(*arguments, env=None, **options):
    done = subprocess.run(
        list(map(str, arguments)),
        env=environment(env),
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    tool("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs dpkg-dev")
    folder = tmp_path_factory.mktemp("package")
    tool("cpack", "--config", BUILD / "CPackConfig.cmake", cwd=folder)
    (deb,) = folder.glob("skyburst_*.deb")
    return deb


def test_the_archive_exports_the_functions_of_its_header_and_no_more(prefix):
    (archive,) = prefix.rglob("libskyburst.a")
    exported = re.findall(r"^\w+ \w (\w+)$", tool("nm", "-g", "--defined-only", archive), re.M)
    declared = re.findall(r"\b(sb_\w+)\(", (prefix / "include/skyburst.h").read_text())
    assert "sb_system_new" in exported and set(exported) == set(declared)


def assert_works_without_the_checkout(prefix, tmp_path):
    """Covers the source and build folders with empty ones, where the system allows that."""
    command = [
        shutil.copy(SOURCE / "tests/install/smoke.sh", tmp_path),
        *["--no-page"] * (not HAS_PAGE),
    ]
    cover = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$0" && shift && exec "$@"'
    hidden = [
        "unshare",
        "--mount",
        *["--map-root-user"] * (os.getuid() != 0),
        "sh",
        "-c",
        cover,
        SOURCE,
        BUILD,
    ]
    can_hide = subprocess.run([*hidden, "true"], capture_output=True).returncode == 0
    path = {"PATH": f"{prefix}/bin:/usr/bin:/bin"}
    assert f"in {prefix}/bin works" in tool(*hidden * can_hide, *command, env=path, cwd=tmp_path)


def test_installed_programs_do_the_main_job(prefix, tmp_path):
    assert_works_without_the_checkout(prefix, tmp_path)


def test_packaged_programs_do_the_main_job(package, tmp_path):
    tool("dpkg-deb", "--extract", package, tmp_path)
    assert_works_without_the_checkout(tmp_path / "usr", tmp_path)
    unit = (tmp_path / "usr/lib/systemd/system/skyburst.service").read_text()
    assert "ExecStart=/usr/bin/skyburstd " in unit


def test_the_package_names_the_libraries_that_it_needs(package):
    depends = tool("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ["libc6", "libuv1", "libyaml", "libspng", "libzstd"])
    assert ("libwebsockets-evlib-uv" in depends) == (CACHE["SKYBURST_HTTP"] == "ON")
    assert "-dev" not in depends


def test_a_program_builds_with_pkg_config(prefix, tmp_path):
    (description,) = prefix.rglob("skyburst.pc")
    flags = tool("pkg-config", "--cflags", "--libs", description).split()
    (tmp_path / "burst.c").write_text(PROGRAM)
    tool("cc", "-std=c11", "-Wall", "-Werror", "burst.c", *flags, cwd=tmp_path)
    assert tool(tmp_path / "a.out") == "50"
    assert os.listdir(prefix / "include") == ["skyburst.h"]


def test_the_packaged_example_builds_and_runs(package, tmp_path):
    tool("dpkg-deb", "--extract", package, tmp_path)
    (example,) = tmp_path.rglob("examples/comet.c")
    assert len(example.read_text().splitlines()) < 60
    flags = ["-Wall", "-Werror", "-shared", "-fPIC", "-Iusr/include"]
    tool("cc", *flags, example, "-o", "comet.so", "-lm", cwd=tmp_path)
    state = tool("usr/bin/skyburst", "simulate", "comet.so", "--ticks=5", "--hash", cwd=tmp_path)
    assert json.loads(state)["count"] == 60
    tool("usr/bin/skyburst", "render", "comet.so", "--size=80x60", "-o", "a.png", cwd=tmp_path)


def test_a_program_builds_with_find_package(prefix, tmp_path):
    (tmp_path / "burst.c").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    tool("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    tool("cmake", "--build", tmp_path)
    assert tool(tmp_path / "burst") == "50"


def test_each_command_has_a_manual_with_an_entry_for_each_option(prefix):
    commands = {
        f"skyburst-{path.stem}": ["skyburst", path.stem]
        for path in SOURCE.glob("client/commands/*.c")
    }
    for name, (program, *words) in {**commands, "skyburstd": ["skyburstd"]}.items():
        page = gzip.decompress((prefix / f"share/man/man1/{name}.1.gz").read_bytes()).decode()
        entries = re.findall(r"^\.TP\n.*?(--[\w-]+)", page.replace("\\-", "-"), re.M)
        usage = run(*words, "--help", program=prefix / "bin" / program).stdout
        assert entries == re.findall(r"^ {2,6}(?:-\w, )?(--[\w-]+)", usage, re.M)
        assert "--help" in entries


def test_the_unit_starts_the_installed_server(prefix):
    unit = prefix / "lib/systemd/system/skyburst.service"
    assert f"ExecStart={prefix}/bin/skyburstd " in unit.read_text()
