"""Runs letterproof's command line in forks of a server that has already imported it.

Importing takes longer than most commands do. A fork is still a process of its own, with its own
streams, folder, environment and exit status, and it sees nothing that a test has patched. The
command's workers are forks too. Tests that name a `program` cover the real start of both.
"""

import atexit
import gc
import multiprocessing.forkserver
import multiprocessing.util
import os
import pickle
import runpy
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from unittest import mock

import letterproof
from letterproof.reports.pages import environment

# What these do not import, a command imports for itself as usual.
_PRELOADED = (
    "cli/*.py",
    "classroom/grading.py",
    "courses/systems/*.py",
    "authoring/**/*.py",
    "exports/**/*.py",
    "languages/*/language.py",
    "languages/*/instrument.py",
)
_USE_WORKERS = {"grade", "explore", "strength"}
_LARGEST_REQUEST = 1 << 20


def run(arguments, env, timeout, cwd=".", input=None):
    """Do for letterproof what `subprocess.run` does with `capture_output` and `text`."""
    umask = os.umask(0)
    os.umask(umask)
    request = pickle.dumps((arguments, env, os.path.abspath(cwd), umask))
    (stdin, typed), (printed, stdout), (errors, stderr) = os.pipe(), os.pipe(), os.pipe()
    if input is None:
        os.close(stdin)
        stdin = os.open(os.devnull, os.O_RDWR)
    server = _server()
    socket.send_fds(server, [request], [stdin, stdout, stderr])
    for descriptor in (stdin, stdout, stderr):
        os.close(descriptor)
    pid = int(server.recv(16))
    with ThreadPoolExecutor() as pool:
        pool.submit(_write, typed, input or "")
        status = pool.submit(server.recv, 16)
        streams = pool.submit(_read, printed), pool.submit(_read, errors)
        try:
            returncode = int(status.result(timeout))
        except BaseException:
            os.kill(pid, signal.SIGKILL)
            raise
    return subprocess.CompletedProcess(arguments, returncode, *(each.result() for each in streams))


def _read(descriptor):
    with open(descriptor) as stream:
        return stream.read()


def _write(descriptor, text):
    with open(descriptor, "w") as stream:
        stream.write(text)


@cache
def _server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        # Python sets up a stream by its kind, so the server has pipes, as its forks do.
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen([sys.executable, __file__], stdin=theirs, **pipes)
    if not ours.recv(16):
        raise ImportError(process.communicate()[1].decode())
    atexit.register(process.communicate)
    atexit.register(ours.close)
    return ours


def _preload():
    package = Path(letterproof.__file__).parent
    for path in sorted(path for pattern in _PRELOADED for path in package.glob(pattern)):
        name = ".".join(path.relative_to(package.parent).with_suffix("").parts)
        import_module(name.removesuffix(".__init__"))
    import_module("deepdiff")
    for name in environment().list_templates(["html"]):
        environment().get_template(name)
    gc.freeze()  # A collection in a fork would copy all of the server's memory.


def _serve():
    """Return a request and its streams in each fork. The server ends when its client does."""
    with socket.socket(fileno=os.dup(0)) as client:
        client.send(b"ready")
        while True:
            request, streams, _, _ = socket.recv_fds(client, _LARGEST_REQUEST, 3)
            if not request:
                sys.exit()
            if not (pid := os.fork()):
                return pickle.loads(request), streams
            for descriptor in streams:
                os.close(descriptor)
            client.send(b"%d" % pid)
            client.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _fork_workers():
    """Make multiprocessing take each worker from a copy of this process as it is now.

    Forking later would be unsafe, since the command starts threads.
    """
    with mock.patch.object(multiprocessing.util, "spawnv_passfds", _fork_python):
        multiprocessing.forkserver.ensure_running()
    multiprocessing.get_context("spawn").Process = multiprocessing.get_context("forkserver").Process


def _fork_python(_, words, kept):
    """Stand in for multiprocessing's start of `python -c CODE`, with only the kept descriptors."""
    if pid := os.fork():
        return pid
    try:
        for below, above in pairwise([2, *sorted(kept), os.sysconf("SC_OPEN_MAX")]):
            os.closerange(below + 1, above)
        exec(words[-1], {})
    finally:
        os._exit(0)


def _run_command(request, streams):
    sys.argv[1:], env, folder, umask = request
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    os.umask(umask)
    sys.path[0] = folder
    if _USE_WORKERS.intersection(sys.argv[1:2]):
        _fork_workers()
    runpy.run_module("letterproof", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _preload()
    _run_command(*_serve())
