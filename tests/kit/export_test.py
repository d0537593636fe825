"""`rvx export`: each program that it writes is run by a plain QEMU, with no part of pocl-rvx."""

import shutil
import subprocess
import unittest

from rvx_testing import BUILD, RVX, TestCase, eventually, python_command, run

PLAIN_QEMU = ["qemu-system-riscv64", "-machine", "virt", "-bios", "none", "-nographic"]
BUNDLED_QEMU = BUILD / "libexec/pocl-rvx/qemu/usr/bin/qemu-system-riscv64"

EVERYTHING = '''
queue = open_queue()
context = queue.context
program = cl.Program(context, """
constant int primes[] = {2, 3, 5, 7};
global int total = 1000;
constant int *global chosen = &primes[1];
typedef struct { char tag; float scale; } Options;

kernel void everything(global int *out, global const int *in, global const int *same_as_in, global int *part,
                       local int *shared, read_only image2d_t picture, sampler_t sampler, write_only image2d_t copy,
                       Options options, global int *arrivals, global uint *where) {
  local int fixed[4];
  int own = 0, l = get_local_id(0), x = get_global_id(0) - 8, y = get_global_id(1), z = get_global_id(2);
  int i = (z * 2 + y) * 8 + x;
  shared[l] = in[i];
  fixed[l] = same_as_in[31 - i] + chosen[l % 3];
  barrier(CLK_LOCAL_MEM_FENCE);
  int4 pixel = read_imagei(picture, sampler, (int2)(x, y));
  write_imagei(copy, (int2)(x, z * 2 + y), pixel + 1);
  int *volatile pointers[] = {&own, shared, out};
  int spaces = !!to_private(pointers[0]) + 2 * !!to_local(pointers[1]) + 4 * !!to_global(pointers[2]);
  out[i] = shared[3 - l] * options.scale + fixed[3 - l] + options.tag + pixel.y + 100000 * spaces;
  part[i] = -i;
  arrivals[atomic_add(&total, 1) % 32] = i;
  where[i] = get_cluster_id() << 16 | get_core_id();
  if (i == 31) printf("%s %d\\\\n", "last is", out[i]);
}""").build("-cl-std=CL3.0")
whole = upload(queue, np.zeros(128, np.int32))
source = upload(queue, np.arange(32, dtype=np.int32))
form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT32)
picture = cl.Image(context, cl.mem_flags.COPY_HOST_PTR, form, (8, 2), hostbuf=np.arange(64, dtype=np.int32))
copy = cl.Image(context, cl.mem_flags.WRITE_ONLY, form, (8, 4))
sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
options = np.array((1, 2.0), np.dtype([("tag", "i1"), ("scale", "f4")], align=True))[()]
arrivals, where = upload(queue, np.zeros(32, np.int32)), upload(queue, np.ones(32, np.int32))
for _ in range(2):
    program.everything(queue, (8, 2, 2), (4, 1, 1), whole, source, source, whole.get_sub_region(256, 128),
                       cl.LocalMemory(16), picture, sampler, copy, options, arrivals, where, global_offset=(8, 0, 0))
assert (download(queue, whole)[64:96] == -np.arange(32)).all()
assert sorted(download(queue, arrivals)) == list(range(32))
'''

COUNTER = '''
queue = open_queue()
program = build(queue, """kernel void add(global int *p, int n) { p[get_global_id(0)] += n; }
                          kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }""")
buffer = upload(queue, np.zeros(4096, np.int32))
add, twice = program.add, program.twice
for n in range(1, 4):
    add(queue, (4096,), None, buffer, np.int32(n))
    twice(queue, (4096,), None, buffer)
assert (download(queue, buffer) == 22).all()
'''

PADDING = '''
queue = open_queue()
build(queue, """typedef struct { float at[3]; char kind; } Point;
kernel void pad(global Point *own, global Point *shared) {
  local Point points[8];
  Point point;
  int i = get_global_id(0), l = get_local_id(0);
  int three = as_int(own[i].at[0]) + 2; // from memory, so that `point` stays on the stack
  for (int j = 0; j < three; ++j)
    points[l].at[j] = point.at[j] = i + j;
  points[l].kind = point.kind = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  own[i] = point;
  shared[i] = points[7 - l];
}""").pad(queue, (32,), (8,), *[upload(queue, np.ones(128, np.int32)) for _ in range(2)]).wait()
'''


class Export(TestCase):
    def export(self, command, *options, **environment):
        folder = self.folder() / "it's out"
        self.result = self.succeed([RVX, "export", "-o", folder, *options, "--", *command], **environment)
        return folder

    def assert_passes(self, folder):
        self.assertEqual(self.succeed([folder / "run.sh"]).stdout.strip(), "PASS")

    def corrupt(self, folder, name, offset):
        content = bytearray((folder / name).read_bytes())
        content[offset] ^= 0x40
        (folder / name).write_bytes(content)
        self.succeed([folder / "build.sh"])

    def start_with(self, folder, instructions):
        """Stands for the state in which a reset may leave a machine."""
        start = folder / "start.S"
        start.write_text(start.read_text().replace("_start:\n", f"_start:\n{instructions}\n"))
        self.succeed([folder / "build.sh"])

    def test_plain_qemu_runs_it_and_a_corrupt_input_fails(self):
        folder = self.export([BUILD / "examples/vecadd"], "--device", "rv64gc")
        self.assertIn("vecadd: ok", self.result.stdout)
        alone = shutil.copy(folder / "launch.elf", self.folder())
        self.assertEqual(self.succeed([*PLAIN_QEMU, "-kernel", alone]).stdout.strip(), "PASS")
        self.corrupt(folder, "input/a.bin", 4 * 5 + 2)
        result = run([*PLAIN_QEMU, "-kernel", folder / "launch.elf"])
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"sum: byte 2[0-3] is 0x\w+, expected 0x\w+\s+FAIL")

    def test_every_kind_of_argument_on_every_preset(self):
        simplest = self.description('version = 1\nname = "simplest"\nisa = "rv64gc"\npaging = false\n'
                                    'host_mapping = false\nglobal_memory = "256M"\nstack_memory = "1M"\n')
        for device in ["rv64gcv", "rv64gc", "rv64imafv", simplest]:
            with self.subTest(device):
                folder = self.export(python_command(EVERYTHING), "--launch", "2", "--device", device)
                printed = self.result.stdout.splitlines()
                self.assertRegex(printed[0], r"last is 700\d\d\d")
                self.assertEqual(printed, [(folder / "printed.txt").read_text().strip()] * 2)
                self.assert_passes(folder)
        self.corrupt(folder, "input/picture.bin", 4)
        self.assertRegex(run([folder / "run.sh"]).stdout, r"copy: byte 4 ")

    def test_no_instruction_outside_the_isa(self):
        folder = self.export([BUILD / "examples/vecadd"], "--device", "rv64imafv", "--address", "0x80200000")
        self.assertEqual(self.succeed([folder / "run.sh", "-cpu", "rv64,c=false,v=true,vext_spec=v1.0,vlen=256"])
                         .stdout.strip(), "PASS")
        for cpu, status, message in [("rv64", 2, "ISA"), ("rv64,v=true,vext_spec=v1.0,vlen=128", 3, "VLEN 256")]:
            result = run([folder / "run.sh", "-cpu", cpu])
            self.assertEqual(result.returncode, status)
            self.assertIn(message, result.stdout)

    def test_the_chosen_launch_sees_all_earlier_ones_and_leaves_the_program_alone(self):
        folder = self.export(python_command(COUNTER), "--kernel", "add", "--launch", "3", RVX_FUSION="always")
        self.assertEqual((folder / "input/p.bin").read_bytes(), (8).to_bytes(4, "little") * 4096)
        self.assertEqual((folder / "expected/p.bin").read_bytes(), (11).to_bytes(4, "little") * 4096)
        self.assert_passes(folder)

    def test_a_launch_that_is_not_made_lists_those_that_are(self):
        folder = self.folder() / "out"
        result = run([RVX, "export", "-k", "add", "-n", "4", "-o", folder, "--", *python_command(COUNTER)])
        self.assertEqual(result.returncode, 1)
        self.assertIn("add, 3 times\n  twice, 3 times", result.stderr)
        self.assertFalse(folder.exists())

    def test_pointers_in_shared_virtual_memory_are_followed(self):
        program = python_command('''
            queue = open_queue()
            new = lambda words: cl.fsvm_empty(queue.context, words, np.uint64)
            nodes, unrelated = [new(2) for _ in range(5)], new(1 << 20)
            for i, node in enumerate(nodes):
                node[:] = nodes[i + 1].ctypes.data if i < 4 else 0, i
            cl.Program(queue.context, """
                typedef struct Node { global struct Node *next; ulong value; } Node;
                kernel void reverse(global Node *node) {
                  for (global Node *last = 0, *next; node; last = node, node = next) {
                    next = node->next;
                    node->next = last;
                    node->value += last ? last->value : 0;
                  }
                }""").build("-cl-std=CL3.0").reverse(queue, (1,), None, cl.SVM(nodes[0])).wait()
            assert list(nodes[4]) == [nodes[3].ctypes.data, 10]
            ''')
        for mmu in ("sv48", "sv39"):
            folder = self.export(program, "--set", f"mmu={mmu}")
            self.assertEqual(len(list((folder / "expected").iterdir())), 5)
            self.assert_passes(folder)

    def test_the_vendors_toolchain_registers_and_clocks(self):
        vendor = self.folder()
        (vendor / "bin").mkdir()
        compiler = vendor / "bin/riscv64-vendor-elf-gcc"
        compiler.write_text('#!/bin/sh\necho "$@" > used\nexec riscv64-unknown-elf-gcc "$@"\n')
        compiler.chmod(0o755)
        (vendor / "chip.c").write_text('unsigned long chip(void) { unsigned long v; '
                                       '__asm__ volatile("csrr %0, 0xfc0" : "=r"(v)); return v; }')
        (vendor / "device.toml").write_text('version = 1\nname = "vendor"\nisa = "rv64gc"\ntoolchain = "."\n'
                                            'sysroot = "bin"\nbuiltins = ["chip.c"]\n'
                                            '[[csr]]\nnumber = 0xfc0\nvalue = 77\n')
        folder = self.export(python_command('''
            queue = open_queue()
            value, when = upload(queue, np.zeros(1, np.uint64)), upload(queue, np.zeros(1, np.uint64))
            build(queue, """kernel void ask(global ulong *value, global ulong *when) {
                              *value = chip(); *when = get_cycle_counter(); }""").ask(queue, (1,), None, value, when)
            queue.finish()
            '''), "--ignore", "when", RVX_DEVICE=str(vendor / "device.toml"))
        self.assertRegex((folder / "used").read_text(), "--sysroot=.*/bin")
        self.assertEqual([file.read_bytes()[0] for file in (folder / "expected").iterdir()], [77])
        self.assert_passes(folder)

    def test_a_launch_that_faults_does_so_again(self):
        for statement, trap in [("*(global int *)(long)zero = 1", "mcause 7, .* mtval 0x0"), ("p[2000] = 1", "mcause 7"),
                                ("*p = p[-9000 - zero]", "mcause 5"), ("__builtin_trap()", "mcause 2")]:
            with self.subTest(statement):
                folder = self.export(python_command(f'''
                    queue = open_queue()
                    bad = build(queue, "kernel void bad(global int *p, int zero) {{\\n{statement}; }}").bad
                    assert status_of(bad(queue, (1,), None, upload(queue, np.zeros(4, np.int32)), np.int32(0))) < 0
                    '''))
                result = run([folder / "run.sh"])
                self.assertEqual(result.returncode, 2, result.stdout)
                self.assertRegex(result.stdout, rf"on the device, .* at program.cl:2\s+trap: {trap}")
                if "2000" in statement:
                    self.assertEqual(run([folder / "run.sh", "-cpu", "rv64,v=true,vlen=256,pmp=false"]).returncode, 4)

    def test_padding_from_the_stack_or_local_memory_is_not_compared(self):
        folder = self.export(python_command(PADDING), "--device", "rv64gc")
        self.assertRegex(self.result.stderr, "96 of the bytes of `own` are not checked")
        self.assertRegex(self.result.stderr, "96 of the bytes of `shared` are not checked")
        self.start_with(folder, "la t0, stack_guard; la t1, stack_top; 1: sd t1, 0(t0); addi t0, t0, 8; bltu t0, t1, 1b")
        self.assert_passes(folder)
        self.corrupt(folder, "expected/own.bin", 12)
        self.assertRegex(run([folder / "run.sh"]).stdout, "own: byte 12 ")

    def test_what_was_in_registers_is_not_compared(self):
        vendor = self.folder()
        (vendor / "stale.c").write_text('long stale(void) { long v; __asm__ volatile("fmv.x.d %0, fs7" : "=r"(v)); '
                                        'return v; }')
        self.export(python_command('''
            queue = open_queue()
            keep = build(queue, "kernel void keep(global long *p) { p[0] = stale(); p[1] = 5; }").keep
            keep(queue, (1,), None, upload(queue, np.zeros(2, np.int64))).wait()
            '''), "--set", f"builtins=['{vendor}/stale.c']")
        self.assertIn("8 of the bytes of `p` are not checked", self.result.stderr)

    def test_a_hart_whose_vstart_is_not_zero_after_reset(self):
        folder = self.export([BUILD / "examples/vecadd"])
        # Each vsetvli clears it too, so this looks at it where the kernel is about to start.
        main = folder / "main.c"
        main.write_text(main.read_text().replace("int main(void) {", """int main(void) {
            long vstart; __asm__ volatile("csrr %0, 8" : "=r"(vstart)); if (vstart) return 9;"""))
        self.start_with(folder, "li t0, 0x600; csrs mstatus, t0; csrwi 8, 3")
        self.assert_passes(folder)

    def test_a_machine_without_our_uart_gets_the_status_in_tohost(self):
        folder = self.export([BUILD / "examples/vecadd"], "--device", "rv64gc")
        spike = ["qemu-system-riscv64", "-machine", "spike", "-nographic", "-bios", folder / "launch.elf"]
        self.assertEqual(run(spike, timeout=60).returncode, 0)
        self.corrupt(folder, "input/a.bin", 22)
        self.assertEqual(run(spike, timeout=60).returncode, 1)

    def test_harts_with_smrnmi_and_smdbltrp_that_trap_on_time(self):
        if not BUNDLED_QEMU.exists():
            self.skipTest("this needs QEMU 10")
        folder = self.export(python_command('''
            queue = open_queue()
            when = build(queue, "kernel void when(global int *p) { *p = get_time_counter() != -1; }").when
            when(queue, (1,), None, upload(queue, np.zeros(1, np.int32))).wait()
            '''), "--device", "rv64gc")
        for cpu in ("rv64,zicntr=off,smrnmi=on", "rv64,zicntr=off,smdbltrp=on"):
            self.assertIn("PASS", self.succeed([folder / "run.sh", "-cpu", cpu], RVX_QEMU=str(BUNDLED_QEMU)).stdout)

    def test_a_board_of_the_users_is_kept_and_the_hart_ends_in_wfi(self):
        folder = self.export([BUILD / "examples/vecadd"], "--device", "rv64gc")
        board = folder / "board.h"
        board.write_text(board.read_text().replace("*(volatile uint32_t *)0x100000 =", "(void)status, status ="))
        self.succeed([RVX, "export", "--device", "rv64gc", "-o", folder, "--", BUILD / "examples/vecadd"])
        trace = folder / "trace"
        qemu = self.enterContext(subprocess.Popen([*PLAIN_QEMU, "-kernel", "launch.elf", "-d", "in_asm", "-D", "trace"],
                                                  cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE))
        self.addCleanup(qemu.kill)
        self.assertEqual(qemu.stdout.readline().strip(), b"PASS")
        self.assertTrue(eventually(lambda: "wfi" in trace.read_text()))
        self.assertIsNone(qemu.poll())

    def test_a_folder_of_the_users_is_left_alone(self):
        folder = self.folder()
        (folder / "main.c").write_text("mine")
        self.assertEqual(run([RVX, "export", "-o", folder, "--", BUILD / "examples/vecadd"]).returncode, 1)
        self.assertEqual((folder / "main.c").read_text(), "mine")
        self.assertEqual(run([RVX, "export", "--launch", "0", "--", "true"]).returncode, 2)


if __name__ == "__main__":
    unittest.main()
