"""Runs kmd_scenario, for the tests that watch an application from outside."""
import os
import pathlib
import shutil
import subprocess
import tempfile
import time
import unittest

BUILD = pathlib.Path(os.environ["RVX_BUILD_DIR"])
PROGRAMS = BUILD / "tests/kmd"
PATIENCE = 60
QEMU = os.environ.get("RVX_QEMU") or shutil.which(
    "qemu-system-riscv64", path=f"{BUILD}/libexec/pocl-rvx/qemu/usr/bin:{os.environ['PATH']}")


def is_running(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class ScenarioTest(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory(prefix="rvx, ")))
        self.environment = dict(os.environ)

    def spawn(self, command, **options):
        process = self.enterContext(subprocess.Popen(command, env=self.environment, text=True, **options))
        self.addCleanup(process.kill)
        return process

    def start(self, scenario, **options):
        """The application, and the id of its emulator."""
        process = self.spawn([PROGRAMS / "kmd_scenario", scenario], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                             **options)
        return process, int(process.stdout.readline())

    def refusal(self, **options):
        """The one line with which the device does not start."""
        result = subprocess.run([PROGRAMS / "kmd_scenario", "plain"], env=self.environment, text=True,
                                capture_output=True, timeout=PATIENCE, **options)
        self.assertEqual((result.returncode, result.stderr.count("\n")), (1, 1), result.stderr)
        return result.stderr

    def run_suite(self, tests, **options):
        subprocess.run([BUILD / "bin/rvx-kmd-suite", "--gtest_brief=1", "--gtest_filter=" + tests], env=self.environment,
                       check=True, **options)

    def skip_with_sanitizers(self):
        if b"san_init" in (BUILD / "lib/librvx-kmd.so").read_bytes():
            self.skipTest("sanitizers need the address space and mmap to themselves")

    def eventually(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
