"""A QEMU that a test starts itself, in the place of real hardware."""

import struct
import subprocess

import rvx_testing
from rvx_testing import BUILD

QEMU = BUILD / "libexec/pocl-rvx/qemu/usr/bin/qemu-system-riscv64"
FIRMWARE = BUILD / "share/pocl-rvx/firmware"
MIB = 1 << 20
RAM = 0x8000_0000
PLATFORM_WORD = 56  # its offset in the firmware's header


class TestCase(rvx_testing.TestCase):
    def boot(self, folder, image, mebibytes, cpu="rv64,v=true,vlen=256", harts=2, platform_word=0):
        """Leaves the machine's memory in `folder` as device.ram, and its doorbell as doorbell.sock."""
        with open(folder / "device.ram", "wb") as memory:
            memory.write(image[:PLATFORM_WORD] + struct.pack("<Q", platform_word) + image[PLATFORM_WORD + 8:])
            memory.truncate(mebibytes * MIB)
        qemu = self.enterContext(subprocess.Popen(
            [QEMU, "-machine", "virt,memory-backend=ram", "-m", f"{mebibytes}M", "-smp", str(harts), "-cpu", cpu,
             "-object", f"memory-backend-file,id=ram,size={mebibytes}M,mem-path=device.ram,share=on", "-nodefaults",
             "-display", "none", "-bios", "none", "-chardev", "socket,id=doorbell,path=doorbell.sock,server=on,wait=off",
             "-serial", "chardev:doorbell", "-qmp", "stdio"],
            cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        self.addCleanup(qemu.kill)
        # It answers only once the machine is up.
        print('{"execute": "qmp_capabilities"}', file=qemu.stdin, flush=True)
        self.assertTrue(any('"return"' in line for line in qemu.stdout))
        return qemu
