"""A card whose memory is neither mapped nor coherent. The KMD's suite on the stand-in is a test of its own."""

import re
import subprocess
import sys
import unittest

from hand_started import FIRMWARE, MIB, RAM, TestCase
from rvx_testing import BUILD, RVX, WORKLOADS, python_command, run

STAND_IN = FIRMWARE / "rvx-firmware-stand-in"
CARD_MIB = 64
CARD = f"""
version = 1
isa = "rv64gcv"
clusters = 1
cores = 2
global_memory = "32M"
stack_memory = "1M"
coherent = false
attach = {{memory = "device.ram", doorbell = "doorbell.sock", offset = "{CARD_MIB}M", size = "{CARD_MIB}M"}}
"""

# Writes, kernels and reads at random places of one buffer, so that they share cache lines and pages in every way.
RANDOM_TRANSFERS = '''
queue = open_queue()
add = build(queue, "kernel void add(global uchar *p, uint first) { p[first + get_global_id(0)] += 3; }").add
random = np.random.default_rng(16)
model = random.integers(0, 256, 1 << 17, np.uint8)
buffer = upload(queue, model)
for _ in range(150):
    length = int(random.integers(1, random.choice([9, 200, 9000, 100000])))
    first = int(random.integers(0, model.size - length + 1))
    part, kind = model[first:first + length], random.integers(3)
    if kind == 0:
        part[:] = random.integers(0, 256, length, np.uint8)
        cl.enqueue_copy(queue, buffer, part, dst_offset=first)
    elif kind == 1:
        part += 3
        add(queue, (length,), (1,), buffer, np.uint32(first))
    else:
        seen = np.empty_like(part)
        cl.enqueue_copy(queue, seen, buffer, src_offset=first)
        assert (seen == part).all(), (first, length)
assert (download(queue, buffer, np.uint8) == model).all()
'''


class CardTest(TestCase):
    def start_card(self, image):
        """The host gets the memory behind the stand-in's cache, as a file that it reads and writes."""
        folder = self.folder()
        qemu = self.boot(folder, image, 4 * CARD_MIB, platform_word=CARD_MIB * MIB)
        (folder / "card.toml").write_text(CARD)
        return qemu, str(folder / "card.toml")


class Card(CardTest):
    def test_transfers_and_kernels_agree_with_a_model(self):
        _, device = self.start_card(STAND_IN.with_suffix(".bin").read_bytes())
        self.python(RANDOM_TRANSFERS + 'assert "device.ram" not in open("/proc/self/maps").read()', RVX_DEVICE=device)
        self.python("assert_works(open_queue())", RVX_DEVICE=device)

    def test_firmware_that_never_flushes_is_not_seen(self):
        _, device = self.start_card((FIRMWARE / "rvx-firmware.bin").read_bytes())
        self.assertIn("does not start with the firmware", run([RVX, "info", "--device", device]).stderr)

    def test_a_card_that_ends_fails_its_launch_and_its_copies(self):
        qemu, device = self.start_card(STAND_IN.with_suffix(".bin").read_bytes())
        self.python(f"""
            queue = open_queue()
            flag = upload(queue, np.zeros(1, np.int32))
            event = build(queue, SPIN).spin(queue, (1,), None, flag)
            queue.flush()
            os.kill({qemu.pid}, signal.SIGKILL)
            assert status_of(event) < 0
            try:
                download(cl.CommandQueue(queue.context), flag)
            except cl.Error:
                sys.exit(0)
            sys.exit("a copy from a lost card succeeded")
            """, RVX_DEVICE=device)


class Full(CardTest):
    def test_the_workloads(self):
        self.succeed([RVX, "run", "--set", "coherent=false", "--", sys.executable, WORKLOADS, "--repeats", "0"])

    def test_each_flush_of_the_firmware_is_needed(self):
        """Takes out one call of platform_flush_cache at a time. The card then gives wrong results, or none."""
        listing = subprocess.check_output(["riscv64-unknown-elf-objdump", "-d", STAND_IN.with_suffix(".elf")], text=True)
        # Some of the flushes at boot matter only after a reset, or in memory that does not start as zeros.
        listing = re.sub(r"<open_mailbox>:\n.*?\n\n", "", listing, flags=re.DOTALL)
        calls = re.findall(r"^ +([0-9a-f]+):\s+\w+\s+(jalr|jr)\s.*<platform_flush_cache>$", listing, re.MULTILINE)
        self.assertGreater(len(calls), 8)
        image = STAND_IN.with_suffix(".bin").read_bytes()
        nop, ret = (0x13).to_bytes(4, "little"), (0x8067).to_bytes(4, "little")
        unnoticed = []
        for address, kind in calls:
            at = int(address, 16) - RAM
            qemu, device = self.start_card(image[:at] + (nop if kind == "jalr" else ret) + image[at + 4:])
            if self.works(device):
                unnoticed.append(address)
            qemu.kill()
        self.assertEqual(unnoticed, [])
        self.assertTrue(self.works(self.start_card(image)[1], 300))

    def works(self, device, seconds=15):
        try:
            return all(run(command, seconds, RVX_DEVICE=device).returncode == 0 for command in (
                [BUILD / "bin/rvx-kmd-suite", "--gtest_filter=Launches.Report*"], python_command(RANDOM_TRANSFERS)))
        except subprocess.TimeoutExpired:
            return False


if __name__ == "__main__":
    unittest.main()
