"""A description's own instructions: their models, their costs, and built-ins with vector forms."""

import json
import shutil
import subprocess
import sys
import textwrap
import unittest
from pathlib import Path

from rvx_testing import ROOT, RVX, TestCase, python_command, run

OPERANDS = Path(__file__).with_name("operands") / "device.toml"
EXAMPLE = ROOT / "examples/dot-product"

# Each kernel keeps other values alive across the instruction, which the emulator must leave as they were.
EVERY_OPERAND = '''
queue = open_queue()
program = build(queue, """
kernel void scalars(global ulong *a, global float *f, global const double *d, global const ulong *table) {
  size_t i = get_global_id(0);
  ulong x = a[i];
  float y = f[i];
  a[i] = own_mix(x, i, own_fetch(table + x % 16)) + x;
  f[i] = own_scale(y, d[i]) + y;
}
kernel void vectors(global ushort *sums, global const ushort *a, global const ushort *b, uint n) {
  size_t i = get_global_id(0);
  if (i < n && a[i] % 3 != 0)
    sums[i] = own_vmix(sums[i], a[i], b[i]) ^ own_vmix(a[i], 2, n);
}
kernel void with_rvv(global uint *out, global const uint *in) {
  out[get_global_id(0)] = sum_of_three(in + get_global_id(0)) * in[get_global_id(0)];
}""")
random = np.random.default_rng(16)
a, table = random.integers(0, 1 << 63, 64, np.uint64), random.integers(0, 1 << 63, 16, np.uint64)
f, d = random.random(64, np.float32), random.random(64)
buffers = [upload(queue, array) for array in (a, f, d, table)]
program.scalars(queue, (64,), (32,), *buffers)
mixed = (a * np.uint64(3) + np.arange(64, dtype=np.uint64)) * np.uint64(5) + table[a % np.uint64(16)] + np.uint64(0b10101)
assert (download(queue, buffers[0], np.uint64) == mixed + a).all()
assert (download(queue, buffers[1], np.float32) == f * d.astype(np.float32) + f).all()

for size, n in ((64, 187), (6, 190)):
    sums, a, b = random.integers(0, 1 << 16, (3, 192), np.uint16)
    buffers = [upload(queue, array) for array in (sums, a, b)]
    program.vectors(queue, (192,), (size,), *buffers, np.uint32(n))
    changed = np.where(a % 2 == 0, sums + a * np.uint16(3) + b, sums) ^ (a + np.uint16(6 + n))
    assert (download(queue, buffers[0], np.uint16) == np.where((np.arange(192) < n) & (a % 3 != 0), changed, sums)).all()

words = random.integers(0, 1000, 66, np.uint32)
out = upload(queue, np.zeros(64, np.uint32))
program.with_rvv(queue, (64,), (64,), out, upload(queue, words))
assert (download(queue, out, np.uint32) == (words[:-2] + words[1:-1] + words[2:]) * words[:-2]).all()
'''

CHAIN = '''
queue = open_queue()
kernel = build(queue, """kernel void chain(global ulong *p, int n) {
  ulong x = *p;
  #pragma nounroll
  for (int i = 0; i < n; ++i) x = own_mix(x, x, x);
  *p = x;
}""").chain
kernel(queue, (1,), (1,), upload(queue, np.ones(1, np.uint64)), np.int32(int(os.environ["ROUNDS"]))).wait()
'''


class Instructions(TestCase):
    def profile(self, command, *flags, **environment):
        file = self.folder() / "profile.json"
        self.succeed([RVX, "prof", "--json", file, *flags, "--", *command], RVX_FUSION="off", **environment)
        return {kernel["name"]: kernel for kernel in json.loads(file.read_text())["kernels"]}

    def test_every_kind_of_operand(self):
        command = [RVX, "run", "--device", OPERANDS]
        self.succeed([*command, "--set", "vlen=512", "--set", "paging=false", "--", *python_command(EVERY_OPERAND)])
        report = self.succeed([*command, "--verify", "--", *python_command(EVERY_OPERAND)]).stderr
        self.assertRegex(report, r"4 launches verified .*, 0 with a difference")

    def test_on_a_hart_with_only_integer_registers(self):
        folder = self.folder()
        (folder / "a model.c").write_text("void twice(struct rvx_instruction *in) { in->rd = 2 * in->rs1; }")
        (folder / "device.toml").write_text(textwrap.dedent("""
            version = 1
            isa = "rv64imac"
            [[instruction]]
            name = "twice"
            encoding = "???????????? rs1 000 rd 1111011"
            model = "a model.c"
            """))
        self.python('''
            queue = open_queue()
            buffer = upload(queue, np.arange(8, dtype=np.int32))
            build(queue, """kernel void k(global int *p) {
              __asm__(".insn i 0x7b, 0, %0, %0, 77" : "+r"(p[get_global_id(0)]));
            }""").k(queue, (8,), None, buffer)
            assert (download(queue, buffer) == 2 * np.arange(8)).all()
            ''', RVX_DEVICE=str(folder / "device.toml"))

    def test_what_no_model_takes_is_a_fault_at_its_line(self):
        report = self.python('''
            queue = open_queue()
            buffer = upload(queue, np.zeros(2, np.uint64))
            for call in ("undescribed()", "with_wrong_elements()", "*p = own_fetch((global ulong *)*p)"):
                kernel = build(queue, "kernel void k(global ulong *p) { p[1] = own_mix(p[1], 1, 2); %s; }" % call).k
                assert status_of(kernel(queue, (1,), None, buffer)) < 0
                queue = cl.CommandQueue(queue.context)
            assert_works(queue)
            ''', RVX_DEVICE=str(OPERANDS)).stderr
        self.assertEqual(report.count("illegal instruction"), 2, report)
        self.assertRegex(report, r"builtins\.c:\d+")
        self.assertRegex(report, r"models\.c:\d+")

    def test_the_profile_counts_the_cost_and_not_the_trap(self):
        few, many = [self.profile(python_command(CHAIN), RVX_DEVICE=str(OPERANDS), ROUNDS=str(rounds))["chain"]
                     for rounds in (100, 1100)]
        # A round is the instruction, a step of the counter and a branch, and waits for the round before.
        self.assertEqual(many["instructions"] - few["instructions"], 3 * 1000)
        self.assertEqual(many["cycles"] - few["cycles"], 7 * 1000)
        self.assertEqual(many["bytes_stored"], few["bytes_stored"])

    def test_built_ins_leave_a_kernel_its_lanes(self):
        kernels = self.profile([sys.executable, EXAMPLE / "dense.py"], "--device", EXAMPLE / "device.toml")
        self.assertRegex(kernels["dense_i8_dot"]["remarks"][0], r"^\d+ lanes")
        self.assertNotIn("lane by lane", kernels["dense_i8_dot"]["remarks"][0])
        source = self.folder() / "k.cl"
        source.write_text("""kernel void k(global float *out, global const uint *in) {
            ushort sum = sum_of_three(in + get_global_id(0));
            for (int i = 0; i < in[0]; ++i) sum = own_vmix(sum, i, sum);
            out[get_global_id(0)] = exp(sin((float)sum)); }""")
        remarks = self.succeed([RVX, "compile", "--device", OPERANDS, source, "-l", "64", "--remarks"])
        self.assertRegex(remarks.stdout + remarks.stderr, r"k\W.*\d+ lanes along x: .*1 lane by lane")

    def test_verify_finds_a_vector_form_that_differs_from_its_built_in(self):
        folder = shutil.copytree(OPERANDS.parent, self.folder() / "device")
        text = (folder / "builtins.c").read_text()
        (folder / "builtins.c").write_text(text.replace("  return sum;", "  return __riscv_vadd(sum, vl > 1, vl);"))
        result = run([RVX, "run", "--device", folder / "device.toml", "--verify", "--", *python_command(EVERY_OPERAND)])
        self.assertIn(" 1 with a difference", result.stderr)

    def test_an_export_keeps_the_opcode_and_runs_without_the_instruction(self):
        out = self.folder() / "out"
        self.succeed([RVX, "export", "--device", OPERANDS, "-o", out, "--", *python_command(CHAIN)], ROUNDS="5")
        listing = subprocess.check_output(["riscv64-unknown-elf-objdump", "-d", out / "launch.elf"], text=True)
        self.assertRegex(listing, r":\s+[0-9a-f]{6}[5d]b\s")
        self.assertIn("PASS", self.succeed([out / "run.sh"]).stdout)

    def test_mistakes_in_the_c_files_are_named(self):
        folder = self.folder()
        (folder / "k.cl").write_text("kernel void k() {}")
        (folder / "device.toml").write_text('version = 1\nisa = "rv64gcv"\nbuiltins = ["own.c"]\n[[instruction]]\n'
                                            'name = "op"\nencoding = "imm25 0001011"\nmodel = "model.c"')
        model, scalar = "void op(struct rvx_instruction *in) {}", "int f(int a) { return a; }"
        form = "RVX_VECTOR_FORM(%s) static vint32m1_t g(%s) { return __riscv_vundefined_i32m1(); }"
        for own, models, message in (
                (scalar, "", "undeclared identifier 'op'"),
                (scalar, "int op(int a) { return a; }", "must be declared as void op("),
                (scalar + form % ("h", "int a, size_t vl"), model, "defines no such function"),
                (scalar + form % ("f", "vint32m1_t a"), model, "and then size_t vl"),
                (scalar + form % ("f", "vint16m1_t a, size_t vl"), model, "its parameter 1"),
                ("void rvx_dma_wait(size_t event) {}", model, "define both")):
            (folder / "own.c").write_text("#include <riscv_vector.h>\n#include <rvx/device.h>\n" * ("RVX" in own)
                                          + "#include <stddef.h>\n" + own)
            (folder / "model.c").write_text(models)
            result = run([RVX, "compile", "--device", folder / "device.toml", folder / "k.cl", "-o", folder / "k.bin"])
            self.assertNotEqual(result.returncode, 0, message)
            self.assertIn(message, result.stderr)


if __name__ == "__main__":
    unittest.main()
