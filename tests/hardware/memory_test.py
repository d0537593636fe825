"""Scratchpads, register windows, writable CSRs and DMA engines."""

import struct
import sys
import textwrap
import time
import unittest

from hand_started import FIRMWARE, MIB, RAM, TestCase
from rvx_testing import BUILD, ROOT, RVX, python_command, run

DEVICE = """
version = 1
isa = "rv64gcv"
clusters = 1
cores = 2
global_memory = "32M"
stack_memory = "1M"
local_memory = "16K"
builtins = ["own.c"]
"""

WORDS = '''
def words(source, count, size=1, group=1, queue=None):
    """Runs the kernel k, and gives its buffer, or None after a fault."""
    queue = queue or open_queue()
    out = upload(queue, np.zeros(count, np.uint64))
    if status_of(build(queue, source).k(queue, (size,), (group,), out)) < 0:
        return None
    return download(queue, out, np.uint64).tolist()
'''

# Each hart leaves its local memory's address, and what it found there.
SCRATCHPADS = WORDS + '''
SCRATCHPADS = """kernel void k(global ulong *out) {
  volatile local ulong word;
  uint hart = get_core_id();
  if (out[2 * hart] == 0) {
    out[2 * hart] = (ulong)&word;
    out[2 * hart + 1] = word;
  }
  word = 0x5c4a7c00 + hart;
}"""
'''

# An engine that copies only when it is waited for, and that keeps each hart's copies in a window.
LAZY_ENGINE = """
#include <rvx/device.h>
struct copy { char *to; const char *from; size_t to_stride, from_stride, element_bytes, count, event; };
struct engine { size_t used, events, copies_to_local, copies; struct copy queue[16]; };

static volatile struct engine *engine(void) {
  size_t hart;
  __asm__ volatile("csrr %0, mhartid" : "=r"(hart));
  return (volatile struct engine *)(0x40000000 + 2048 * hart);
}

size_t rvx_dma_start(void *to, size_t to_stride, const void *from, size_t from_stride, size_t element_bytes, size_t count,
                     bool to_local, size_t event) {
  event = event ? event : ++engine()->events;
  engine()->queue[engine()->used++ % 16] = (struct copy){to, from, to_stride, from_stride, element_bytes, count, event};
  engine()->copies_to_local += to_local;
  ++engine()->copies;
  return event;
}

void rvx_dma_wait(size_t event) {
  for (volatile struct copy *copy = engine()->queue; copy < engine()->queue + 16; ++copy)
    if (copy->event == event) {
      for (size_t i = 0; i < copy->count; ++i)
        __builtin_memcpy(copy->to + i * copy->to_stride, copy->from + i * copy->from_stride, copy->element_bytes);
      copy->event = 0;
    }
}

size_t engine_word(int hart, int index) { return ((volatile size_t *)0x40000000)[256 * hart + index]; }
"""

COPIES = '''
queue = open_queue()
random = np.random.default_rng(16)
groups = 0
for name, element_bytes, group, standard in (("char", 1, (64, 1), "1.2"), ("float3", 16, (5, 3), "3.0"),
                                             ("ushort", 2, (1, 1), "1.2"), ("long8", 64, (16, 4), "3.0")):
    count, stride = random.integers(1, 50), random.integers(1, 5)
    kernel = cl.Program(queue.context, """
    kernel void k(global T *out, global const T *in, local T *tile, uint n, uint step) {
      size_t first = get_group_id(0) * 3 * n * step;
      event_t events[2];
      events[0] = async_work_group_copy(tile, in + first, n, 0);
      events[1] = async_work_group_strided_copy(tile + n, in + first, n, step, 0);
      async_work_group_copy(tile + 2 * n, in + first + 1, n, events[1]);
      wait_group_events(2, events);
      if (get_local_id(0) == 0 && get_local_id(1) == 0)
        tile[0] = tile[3 * n - 1];
      barrier(CLK_LOCAL_MEM_FENCE);
      event_t back = async_work_group_strided_copy(out + first, tile, 3 * n, step, 0);
      wait_group_events(1, &back);
    }""").build(f"-DT={name} -cl-std=CL{standard}").k
    data = random.integers(0, 256, (4, 3 * count * stride, element_bytes), np.uint8)
    out = upload(queue, np.zeros_like(data))
    kernel(queue, (4 * group[0], group[1]), group, out, upload(queue, data),
           cl.LocalMemory(3 * int(count) * element_bytes), np.uint32(count), np.uint32(stride))
    expected = np.zeros_like(data)
    expected[:, ::stride] = np.concatenate([data[:, :count], data[:, :count * stride:stride], data[:, 1:count + 1]], 1)
    expected[:, 0] = data[:, count]
    used = 12 if name == "float3" else element_bytes
    assert (download(queue, out, np.uint8).reshape(data.shape)[..., :used] == expected[..., :used]).all(), name
    groups += 4
assert words("""kernel void k(global ulong *out) {
  for (int i = 0; i < 2; ++i) out[i] = engine_word(0, 2 + i) + engine_word(1, 2 + i);
}""", 2) == [3 * groups, 4 * groups]
'''


class Memory(TestCase):
    def describe(self, more, c_source="", folder=None):
        folder = folder or self.folder()
        (folder / "own.c").write_text(c_source)
        (folder / "device.toml").write_text(DEVICE + textwrap.dedent(more))
        return str(folder / "device.toml")

    def check(self, prelude, code, device, **environment):
        return self.python(prelude + textwrap.dedent(code), RVX_DEVICE=device, **environment)

    def test_a_scratchpad_has_its_address_and_is_wiped_for_another_context(self):
        for stride, second in (("1M", 0x7010_0000), (0, 0x7000_4000)):
            self.check(SCRATCHPADS, f"""
                queue = open_queue()
                assert words(SCRATCHPADS, 4, 8, queue=queue) == [0x7000_0000, 0, {second}, 0]
                assert words(SCRATCHPADS, 4, 8, queue=queue) == [0x7000_0000, 0x5c4a7c00, {second}, 0x5c4a7c01]
                assert words(SCRATCHPADS, 4, 8) == [0x7000_0000, 0, {second}, 0]
                """, self.describe(f"[scratchpad]\naddress = 0x7000_0000\nstride = {stride}"))

    def test_windows_keep_what_is_written_and_end_where_they_say(self):
        self.check(WORDS, """
            def access(statement):
                return words("kernel void k(global ulong *out) { %s; }" % statement, 1)
            assert access("poke(0x40001ff8, 77)") == [0]
            assert access("*out = peek(0x40001ff8) + peek(0x50000000)") == [77]
            assert access("poke(0x50000000, 1)") is None
            assert access("*out = peek(0x40002000)") is None
            """, self.describe("""
            [[register_window]]
            address = 0x4000_0000
            size = 5000
            [[register_window]]
            address = 0x5000_0000
            read_only = true
            """, """
            long peek(long address) { return *(volatile long *)address; }
            void poke(long address, long value) { *(volatile long *)address = value; }"""))

    def test_attached_hardware_has_them_at_their_physical_addresses(self):
        """The machine's real-time clock is the window, and RAM that the KMD is not given is the scratchpad."""
        for paging in ("true", "false"):
            folder = self.folder()
            self.boot(folder, (FIRMWARE / "rvx-firmware.bin").read_bytes(), 128)
            start = time.time()
            seconds = self.check(SCRATCHPADS, f"""
                assert words(SCRATCHPADS, 4, 8) == [{RAM + 96 * MIB}, 0, {RAM + 97 * MIB}, 0]
                print(words("kernel void k(global ulong *out) {{ *out = seconds(); }}", 1)[0])
                """, self.describe(f"""
                paging = {paging}
                attach = {{memory = "device.ram", doorbell = "doorbell.sock", size = "96M"}}
                scratchpad = {{address = {RAM + 96 * MIB}, stride = "1M"}}
                register_window = [{{address = 0x101000}}]
                """, """long seconds(void) {
                  const volatile unsigned *clock = (unsigned *)0x101000;
                  const long low = clock[0];
                  return (low + ((long)clock[1] << 32)) / 1000000000;
                }""", folder)).stdout
            self.assertTrue(start - 2 <= int(seconds) <= time.time() + 2, seconds)
            with open(folder / "device.ram", "rb") as memory:
                memory.seek(97 * MIB)
                self.assertEqual(struct.unpack("<Q", memory.read(8)), (0x5c4a7c01,))

    def test_writable_csrs(self):
        self.check(WORDS, """
            STEPS = "kernel void k(global ulong *out) { steps(out); }"
            assert words(STEPS, 6) == [0x1200, 0x1234, 0x12f4, 0x12f0, 0x1211, 0x1200]
            queue = open_queue()
            assert words("kernel void k(global ulong *out) { *out = swap(9); }", 1, queue=queue) == [5]
            assert words("kernel void k(global ulong *out) { *out = swap(1); }", 1, queue=queue) == [9]
            assert words("kernel void k(global ulong *out) { *out = swap(1); }", 1) == [5]
            EACH = '''kernel void k(global ulong *out) {
              out[get_global_id(0)] = through(get_global_id(0)) + 1000 * (exp(sin((float)get_global_id(0))) > 3);
            }'''
            assert words(EACH, 128, 128, 64) == list(range(128))
            assert words("kernel void k(global ulong *out) { write_fixed(); }", 1) is None
            """, self.describe("""
            csr = [{number = 0x7c0, value = 0x1200, writable = 0xff}, {number = 0x800, value = 5, writable = true},
                   {number = 0x801, value = 1}]
            """, r"""
            #define STEP(text, ...) ({ long old; __asm__ volatile(text : "=r"(old) : __VA_ARGS__); old; })
            void steps(unsigned long *out) {
              out[0] = STEP("csrrw %0, 0x7c0, %1", "r"(0xff34));
              out[1] = STEP("csrrs %0, 0x7c0, %1", "r"(0x1c0));
              out[2] = STEP("csrrci %0, 0x7c0, 4");
              out[3] = STEP("csrrwi %0, 0x7c0, 17");
              out[4] = STEP("csrrw %0, 0x7c0, zero");
              out[5] = STEP("csrr %0, 0x7c0");
            }
            long swap(long value) { return STEP("csrrw %0, 0x800, %1", "r"(value)); }
            long through(long value) { swap(value); return swap(0); }
            void write_fixed(void) { STEP("csrrwi %0, 0x801, 1"); }"""))

    def test_a_platform_passes_a_csr_on_to_the_hardware(self):
        """sscratch stands for a register that kernels cannot reach. The platform changes the value on its way there."""
        folder = self.folder()
        (folder / "csrs.c").write_text("""
            #include "platform.h"
            #include "riscv.h"
            void platform_read_csr(unsigned number, uint64_t *value) { *value = CSR_READ(sscratch); }
            void platform_write_csr(unsigned number, uint64_t value) { CSR_WRITE(sscratch, value + number); }
            void platform_finish_dma(void) { ++*(volatile uint64_t *)0x86400000; }""")
        objects = [path for path in (BUILD / "firmware").glob("*.o") if path.stem != "cache_stand_in"]
        self.succeed(["riscv64-unknown-elf-gcc", "-march=rv64ima_zicsr", "-mabi=lp64", "-ffreestanding", "-nostdlib",
                      "-Wl,--no-relax", "-I", ROOT / "firmware", "-T", ROOT / "firmware/firmware.ld", folder / "csrs.c",
                      *objects, "-o", folder / "firmware.elf"])
        self.succeed(["riscv64-unknown-elf-objcopy", "-O", "binary", folder / "firmware.elf", folder / "firmware.bin"])
        self.boot(folder, (folder / "firmware.bin").read_bytes(), 128)
        self.check(WORDS, """
            assert words("kernel void k(global ulong *out) { out[0] = swap(9); out[1] = swap(0); }", 2) == [0x7c5, 0x7c9]
            """, self.describe("""
            attach = {memory = "device.ram", doorbell = "doorbell.sock", size = "96M"}
            csr = [{number = 0x7c0, value = 5, writable = true}]
            """, 'long swap(long x) { __asm__ volatile("csrrw %0, 0x7c0, %0" : "+r"(x)); return x; }', folder))
        with open(folder / "device.ram", "rb") as memory:
            memory.seek(100 * MIB)
            self.assertEqual(struct.unpack("<Q", memory.read(8)), (1,), "platform_finish_dma follows the launch")

    def test_a_dma_engine_makes_the_copies(self):
        device = self.describe("[[register_window]]\naddress = 0x4000_0000", LAZY_ENGINE)
        self.check(WORDS, COPIES, device)
        remarks = self.succeed([RVX, "compile", "--device", device, ROOT / "examples/port/tiles.cl", "-l", "256",
                                "--remarks"])
        self.assertNotIn("may wait", remarks.stdout + remarks.stderr)

    def test_the_example_runs_and_exports(self):
        example, out = ROOT / "examples/port", self.folder() / "out"
        self.succeed([RVX, "export", "--device", example / "acme.toml", "-o", out, "--", sys.executable,
                      example / "tiles.py"])
        self.assertIn("PASS", self.succeed([out / "run.sh"]).stdout)

    def test_ranges_that_cannot_be_are_refused(self):
        for keys, reason in (("scratchpad.address = 0x10000\nregister_window = [{address = 0x17000}]",
                              "overlaps the scratchpad"),
                             ("paging = false\nregister_window = [{address = 0x1000}]", "--set paging=true"),
                             ("mmu = 'sv39'\nregister_window = [{address = 0x40_0000_0000}]", "has no place")):
            result = run(python_command("open_queue()"), RVX_DEVICE=self.describe(keys))
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(reason, result.stderr)


if __name__ == "__main__":
    unittest.main()
