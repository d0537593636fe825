"""Runs kmd_scenario, for the tests that watch an application from outside."""
import os
import pathlib
import subprocess
import tempfile
import time
import unittest

BUILD = pathlib.Path(os.environ["RVX_BUILD_DIR"])
PROGRAMS = BUILD / "tests/kmd"
PATIENCE = 60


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

    def eventually(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
