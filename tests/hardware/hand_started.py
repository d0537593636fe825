"""A QEMU that a test starts itself, in the place of real hardware."""

import os
import struct
import subprocess

import rvx_testing
from rvx_testing import BUILD, eventually

BUNDLED = BUILD / "libexec/pocl-rvx/qemu/usr/bin/qemu-system-riscv64"
QEMU = BUNDLED if BUNDLED.exists() else "qemu-system-riscv64"
FIRMWARE = BUILD / "share/pocl-rvx/firmware"
MIB = 1 << 20
RAM = 0x8000_0000
CONTROL_OFFSET, PLATFORM_WORD = 24, 56  # their offsets in rvx_header
HARTS_ONLINE = 256  # its offset in rvx_control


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
             "-serial", "chardev:doorbell"], cwd=folder))
        self.addCleanup(qemu.kill)
        with open(folder / "device.ram", "rb") as memory:
            online = struct.unpack_from("<Q", image, CONTROL_OFFSET)[0] + HARTS_ONLINE
            self.assertTrue(eventually(lambda: os.pread(memory.fileno(), 1, online)[0] == harts, 120))
        return qemu
