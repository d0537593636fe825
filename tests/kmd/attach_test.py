"""The attach transport, on a QEMU that is started by hand."""
import os
import re
import struct
import subprocess
import unittest

from scenarios import BUILD, PATIENCE, PROGRAMS, QEMU, ScenarioTest

VERSION_OFFSET = 16


class Attach(ScenarioTest):
    def boot(self, doorbell="socket,path=doorbell.sock,server=on,wait=off"):
        qemu = self.spawn([QEMU, "-machine", "virt,memory-backend=ram", "-m", "512M", "-smp", "4", "-object",
                           "memory-backend-file,id=ram,size=512M,mem-path=device.ram,share=on", "-cpu",
                           "rv64,v=true,vlen=256", "-nodefaults", "-display", "none", "-bios",
                           BUILD / "share/pocl-rvx/firmware/rvx-firmware.elf", "-chardev", doorbell + ",id=doorbell",
                           "-serial", "chardev:doorbell", "-qmp", "stdio"],
                          cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        # It answers only once the machine is up.
        print('{"execute": "qmp_capabilities"}', file=qemu.stdin, flush=True)
        said = ""
        for line in qemu.stdout:
            said += line
            if '"return"' in line:
                return qemu, said
        self.fail(said)

    def describe(self, doorbell="doorbell.sock", memory="device.ram", attach=(), **changes):
        keys = dict(version=1, isa="rv64gcv", vlen=256, clusters=2, cores=2, global_memory="256M", stack_memory="8M")
        lines = [f"{key} = {value!r}" for key, value in (keys | changes).items()]
        lines += ["[attach]", f"memory = '{memory}'", f"doorbell = '{doorbell}'", "size = '508M'", *attach]
        (self.folder / "board.toml").write_text("\n".join(lines))
        self.environment["RVX_DEVICE"] = str(self.folder / "board.toml")

    def expect_device_works(self):
        self.assertEqual(self.start("plain")[0].wait(PATIENCE), 0)

    def test_the_suite_passes(self):
        self.boot()
        self.describe()
        self.run_suite("-Slow*")

    def test_one_process_at_a_time_and_the_next_cleans_up(self):
        self.boot()
        self.describe()
        process, _ = self.start("endless")
        self.assertIn("another process is attached", self.refusal())
        process.kill()
        process.wait()
        self.expect_device_works()
        self.describe(clusters=1, cores=3)
        self.expect_device_works()

    def test_a_device_that_ends_fails_its_launch(self):
        qemu, _ = self.boot()
        self.describe()
        process, _ = self.start("endless")
        qemu.kill()
        self.assertEqual(process.wait(PATIENCE), 0)

    def test_a_character_device_as_the_doorbell(self):
        _, said = self.boot("pty")
        self.describe(re.search(r"/dev/pts/\d+", said)[0])
        self.expect_device_works()

    def test_a_uio_device(self):
        self.skip_with_sanitizers()
        self.boot()
        (self.folder / "uio0").touch()
        self.environment["LD_PRELOAD"] = str(PROGRAMS / "libkmd_uio_shim.so")
        for place, tests in (("map = 1", "Memory.IsCopied*:Memory.IsMapped*:Faults.OutsideABuffer:Faults.TimeLimit*"),
                             ("offset = 4096", "Faults.NullPointer")):
            self.describe("uio0", "uio0", [place, "doorbell_map = 2", "doorbell_offset = 0x100c"], global_memory="16M")
            self.run_suite(tests, cwd=self.folder)

    def test_mismatches_are_refused_by_name(self):
        self.describe()
        self.assertRegex(self.refusal(), "cannot open the memory file .*device.ram .start the device first")
        self.boot()
        for changes, reason in (({"vlen": 512}, "VLEN is 256"), ({"global_memory": "1G"}, "lower `global_memory`"),
                                ({"cores": "auto"}, "give `clusters` and `cores`"),
                                ({"doorbell": "board.toml"}, "neither a socket nor")):
            self.describe(**changes)
            self.assertIn(reason, self.refusal())

        self.describe()
        with open(self.folder / "device.ram", "r+b") as memory:
            os.pwrite(memory.fileno(), struct.pack("<Q", 99), VERSION_OFFSET)
            self.assertRegex(self.refusal(), "protocol version mismatch: .* version 99 .* version 2;")
            os.pwrite(memory.fileno(), bytes(8), VERSION_OFFSET - 8)
            self.assertIn("does not start with the firmware", self.refusal())


if __name__ == "__main__":
    unittest.main()
