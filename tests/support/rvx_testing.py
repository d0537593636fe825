"""What the Python tests share: the build's programs, and running code in a process of its own."""

import os
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RVX_BUILD_DIR", ROOT / "build"))
RVX = BUILD / "bin/rvx"
WORKLOADS = ROOT / "bench/workloads/workloads.py"

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import pyopencl as cl

def open_queue():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))

def build(queue, source):
    return cl.Program(queue.context, source).build()

def upload(queue, array):
    return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

def download(queue, buffer, dtype=np.int32):
    array = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, array, buffer)
    return array

def status_of(event):
    try:
        event.wait()
    except cl.Error:
        pass
    return event.command_execution_status

def assert_works(queue):
    buffer = upload(queue, np.arange(64, dtype=np.int32))
    build(queue, "kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }").twice(queue, (64,), None, buffer)
    assert (download(queue, buffer) == 2 * np.arange(64)).all()

SPIN = '''kernel void spin(volatile global int *flag) {
  while (!*flag) ;
}'''
"""


def run(command, timeout=300, **environment):
    return subprocess.run([str(word) for word in command], env=os.environ | environment, capture_output=True, text=True,
                          timeout=timeout)


def python_command(code):
    return [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]


def emulators_with(marker):
    """The live QEMU processes that were started, however indirectly, with RVX_TEST_MARKER=marker."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "comm").read_text().startswith("qemu-system") and \
                    f"RVX_TEST_MARKER={marker}".encode() in (process / "environ").read_bytes().split(b"\0"):
                found.append(int(process.name))
        except OSError:
            continue
    return found


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


class TestCase(unittest.TestCase):
    def folder(self):
        """A new folder whose name has a space and a comma, as users' folders do."""
        return Path(self.enterContext(tempfile.TemporaryDirectory(prefix="rvx test,")))

    def succeed(self, command, **environment):
        result = run(command, **environment)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result

    def python(self, code, **environment):
        return self.succeed(python_command(code), **environment)

    def description(self, text):
        path = self.folder() / "device.toml"
        path.write_text(textwrap.dedent(text))
        return str(path)
