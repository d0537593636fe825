"""Descriptions of agents under qemu-riscv64, for the tests."""
import json
import os
import shutil
import sys
from pathlib import Path

from rvx_testing import BUILD, TestCase

AGENT = BUILD / "bin/rvx-agent"
QEMU = shutil.which("qemu-riscv64", path=f"{BUILD}/libexec/pocl-rvx/qemu/usr/bin:{os.environ['PATH']}")
RELAY = [sys.executable, Path(__file__).with_name("relay.py")]
VECTORS = "rv64,v=on,vext_spec=v1.0,vlen=256"


def board(cpu=VECTORS):
    """A command that stands for `ssh board rvx-agent`."""
    return [QEMU, "-cpu", cpu, AGENT]


class AgentTest(TestCase):
    def setUp(self):
        self.assertTrue(QEMU, "qemu-riscv64 is missing; run scripts/setup")

    def behind(self, command, keys='isa = "rv64gcv"\ncores = 2', section=""):
        """The description of an agent behind this command. With the default keys nothing is left to detect."""
        words = json.dumps([str(word) for word in command])
        return self.description(f'version = 1\nbackend = "agent"\n{keys}\n[agent]\ncommand = {words}\n{section}\n')
