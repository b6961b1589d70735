"""The programs under limits that they inherit: descriptors and stack."""

import resource
import subprocess

import pytest

from harness import SANITIZED, built_with, run
from websocket_client import WebSocket

# Reports a hard limit of a billion descriptors, as containerd gives. A test cannot set that.
SHIM = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>
static struct rlimit told = {1073741816, 1073741816};
int getrlimit(__rlimit_resource_t what, struct rlimit *limit) {
    return what == RLIMIT_NOFILE ? (*limit = told, 0) : prlimit(0, what, 0, limit);
}
int setrlimit(__rlimit_resource_t what, const struct rlimit *limit) {
    return what == RLIMIT_NOFILE ? (told = *limit, 0) : prlimit(0, what, limit, 0);
}
int getdtablesize(void) { return told.rlim_cur; }
long sysconf(int name) {
    long __sysconf(int);
    return name == _SC_OPEN_MAX ? (long)told.rlim_cur : __sysconf(name);
}
"""


@pytest.mark.skipif(not built_with("HTTP"), reason="built without HTTP")
@pytest.mark.skipif(SANITIZED, reason="a sanitizer must be the first library")
def test_thousands_connect_under_a_limit_of_a_billion_descriptors(start_server, cleanup, tmp_path):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    if before[1] < 4096:
        pytest.skip("the real limit is too low")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(before[0], 4096), before[1]))
    cleanup.callback(resource.setrlimit, resource.RLIMIT_NOFILE, before)
    shim = tmp_path / "shim.so"
    compiler = ["cc", "-shared", "-fPIC", "-o", shim, "-xc", "-"]
    subprocess.run(compiler, input=SHIM, text=True, check=True)
    flags = ("--room", "main=empty", "--http", "127.0.0.1:0")
    server = start_server(*flags, env={"LD_PRELOAD": str(shim)})
    for _ in range(3200):
        client = cleanup.enter_context(WebSocket(server.http))
        client.hello(paused=True)
    client.send("stats")
    assert client.expect("stats")["connections"] == 3200


def test_the_soft_limit_of_descriptors_follows_the_flags(start_server):
    server = start_server("--room", "main=empty", "--max-connections", 100, "--max-rooms", 2)
    soft, hard = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    assert soft == min(hard, 2 * 100 + 64 * 2 + 1024)


@pytest.mark.parametrize("hard", [False, True], ids=["soft", "hard"])
def test_a_small_stack_limit_changes_nothing(start_server, hard):
    def limit():
        small = 64 * 1024
        most = small if hard else resource.getrlimit(resource.RLIMIT_STACK)[1]
        resource.setrlimit(resource.RLIMIT_STACK, (small, most))

    words = ("simulate", "festival", "--ticks", 5, "--threads", 2)
    assert run(*words, preexec_fn=limit).stdout == run(*words).stdout
    origin = start_server("--room", "main=festival", preexec_fn=limit)
    relay = start_server("--relay", f"localhost:{origin.port}", preexec_fn=limit)
    relay.join().expect("frame", lambda frame: frame["count"] > 0)
