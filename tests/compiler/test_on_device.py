"""What the front end makes of programs, checked by running them."""

import subprocess
import unittest
from pathlib import Path

import numpy as np
import pyopencl as cl
from on_device import context, from_binary, from_source, from_units, queue, run
from rvx_testing import ROOT, RVX

DATA = Path(__file__).parent / "data"
EXAMPLE = ROOT / "examples/custom-device"


def from_spirv(name):
    return cl.Program(context, (DATA / name).read_bytes())


class Source(unittest.TestCase):
    def test_kernels_share_program_scope_variables_and_pointers_to_them(self):
        program = from_source("""
            global int counts[3] = {1, 2, 3}, zeroed[1000];
            constant int seven = 7;
            global struct { char tag; global int *last; constant int *fixed; } links[] = {{5, &counts[2], &seven}};
            global int *constant middle = &counts[1];
            int next(void) { static global int serial = 10; return serial++; }
            kernel void change() { *links[0].last += 30; *middle += 20; zeroed[5] = next(); }
            kernel void look(global int *out) {
              out[0] = counts[1], out[1] = counts[2], out[2] = *links[0].fixed + links[0].tag;
              out[3] = zeroed[5] + zeroed[999], out[4] = next(), out[5] = links[0].fixed == &seven;
            }""", "-cl-std=CL3.0")
        program.change(queue, (1,), None)
        self.assertEqual(run(program.look, (1,), np.zeros(6, np.int32)).tolist(), [22, 33, 12, 10, 11, 1])

    def test_a_kernel_calls_a_kernel(self):
        program = from_source("""
            typedef struct { int a, b; } Pair;
            kernel void inner(global int *x, local int *t, Pair p) {
              t[get_local_id(0)] = x[get_local_id(0)] * p.a++;
              barrier(CLK_LOCAL_MEM_FENCE);
              x[get_local_id(0)] = t[3 - get_local_id(0)] + p.b;
            }
            kernel void outer(global int *x) {
              local int t[4];
              Pair p = {10, 1};
              inner(x, t, p);
              x[get_local_id(0)] += p.a;
            }""")
        self.assertEqual(run(program.outer, (4,), np.arange(4, dtype=np.int32)).tolist(), [41, 31, 21, 11])

    def test_an_unsigned_index_may_step_back(self):
        program = from_source("""
            kernel void k(global int *x, ulong back) {
              global int *row = x + 2;
              row[-1] = 5;
              row[back] = 7;
              x[0] = row[-1];
            }""")
        self.assertEqual(run(program.k, (1,), np.zeros(4, np.int32), np.uint64(2 ** 64 - 1)).tolist(), [7, 7, 0, 0])

    def test_c_functions_with_two_results(self):
        program = from_source("""
            kernel void k(global float *x) {
              float number = x[get_global_id(0)], whole, sine, cosine;
              x[get_global_id(0)] = __builtin_modff(number, &whole);
              x[get_global_id(0) + 3] = whole;
              __builtin_sincosf(number, &sine, &cosine);
              x[get_global_id(0) + 6] = __builtin_atan2f(sine, cosine);
            }""", "-cl-std=CL1.2")
        result = run(program.k, (3,), np.array([-2.25, 1, np.inf] + [0] * 6, np.float32))
        np.testing.assert_allclose(result, [-0.25, 0, 0, -2, 1, np.inf, -2.25, 1, np.nan], rtol=1e-6)

    def test_a_program_may_use_the_names_of_the_c_library(self):
        program = from_source("""
            typedef struct { float v[300]; } Big;
            __attribute__((noinline)) float memcpy(float x) { return x + 1; }
            float sqrtf(float x) { return -x; }
            kernel void memset(global Big *b) { b[1] = b[0]; b[1].v[0] = sqrt(b[0].v[16]) + memcpy(1) + sqrtf(1); }""")
        data = run(program.memset, (1,), np.arange(600, dtype=np.float32))
        self.assertEqual(data[300:].tolist(), [5] + list(range(1, 300)))

    def test_kernels_know_the_limit_on_a_variable(self):
        for version in "2.0", "3.0":
            program = from_source("kernel void k(global ulong *p) { *p = CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE; }",
                                  f"-cl-std=CL{version}")
            self.assertEqual(run(program.k, (1,), np.zeros(1, np.uint64))[0], queue.device.max_global_variable_size)

    def test_unoptimised_code_gives_the_same_results(self):
        program = from_source("""
            typedef struct { int scale[4]; } Table;
            int pick(Table table, int i) { return table.scale[i % 4]; }
            kernel void k(global int *x) {
              local int shared[64];
              Table table = {{1, 2, 3, 4}};
              int i = get_local_id(0), sum = 0;
              for (int round = 0; round < 2; ++round) {
                shared[i] = x[i] * pick(table, i);
                barrier(CLK_LOCAL_MEM_FENCE);
                sum += shared[63 - i] + sub_group_reduce_add(1);
                barrier(CLK_LOCAL_MEM_FENCE);
              }
              x[i] = sum + (int)sqrt(16.0f);
            }""", "-cl-opt-disable -cl-std=CL3.0")
        x = np.arange(64, dtype=np.int32)
        self.assertEqual(run(program.k, (64,), x.copy()).tolist(), (2 * (x * (x % 4 + 1))[::-1] + 20).tolist())

    def test_a_kernel_that_needs_constant_folding_works_with_optimisation_disabled(self):
        program = from_source("kernel void k(global int *p) { long double x = 2.5L; *p = x * 4; }", "-cl-opt-disable")
        self.assertEqual(run(program.k, (1,), np.zeros(1, np.int32))[0], 10)

    def test_blocks_may_reach_barriers_and_work_item_functions(self):
        program = from_source("""global int bias = 100;
            int (^const id)(void) = ^{ return (int)get_local_id(0); };
            kernel void k(global int *p) {
              int (^mirror)(int) = ^(int last) {
                int seen = p[last - id()];
                barrier(CLK_GLOBAL_MEM_FENCE);
                return seen + bias;
              };
              p[id()] = mirror(3);
            }""", "-cl-std=CL2.0")
        self.assertEqual(run(program.k, (4,), np.arange(4, dtype=np.int32)).tolist(), [103, 102, 101, 100])

    def test_the_sample_binary_runs(self):
        program = from_binary((DATA / "version1.bin").read_bytes())
        self.assertEqual(run(program.count, (2,), np.zeros(2, np.float32)).tolist(), [46, 46])

    def test_cpp_for_riscv_runs(self):
        command = ["clang-22", "--target=riscv64", "-O1", "-g", "-fno-rtti", "-fno-exceptions", "-emit-llvm", "-c"]
        program = from_binary(subprocess.check_output(command + [DATA / "closure.cpp", "-o", "-"]))
        data = run(program.scale, (4,), np.arange(4, dtype=np.float32), np.float32(2), np.int16(-10))
        self.assertEqual(data.tolist(), [-7, -5, -3, -1])

    def test_the_custom_device_example(self):
        command = [RVX, "run", "--device", EXAMPLE / "device.toml", "--", EXAMPLE / "demo.py"]
        output = subprocess.check_output(command, text=True)
        self.assertEqual(output.splitlines()[1:], [
            "revision: 0x20a", "reversed: 0x0807060504030201", "checksum: 1026", "relu: [0.0, 2.0, 0.0, 4.0]"])


class Units(unittest.TestCase):
    def test_each_calls_its_own_inline_function(self):
        for attribute in "", "__attribute__((noinline))", "__attribute__((always_inline))":
            source = f"""inline {attribute} int inner(int x) {{ return x * FACTOR; }}
                inline {attribute} int outer(int x) {{ return inner(x) + 1; }}
                kernel void NAME(global int *p) {{ *p = outer(*p); }}"""
            program = from_units(*[(source, f"-DNAME=times{factor} -DFACTOR={factor}") for factor in (2, 3, 5)])
            results = [run(cl.Kernel(program, f"times{factor}"), (1,), np.int32([7]))[0] for factor in (2, 3, 5)]
            self.assertEqual(results, [15, 22, 36])

    def test_an_external_definition_replaces_a_weak_one_but_no_inline_one(self):
        program = from_units(("""inline int own(void) { return 1; }
                                 inline int lent(void) { return 2; }
                                 __attribute__((weak)) int hook(void) { return 3; }
                                 int both(void) { return 10 * own() + hook() + 0 * lent(); }""", ""),
                             ("""int own(void) { return 4; }
                                 int hook(void) { return 5; }
                                 int both(void), lent(void);
                                 kernel void k(global int *p) { p[0] = both(), p[1] = own(), p[2] = lent(); }""", ""))
        self.assertEqual(run(program.k, (1,), np.zeros(3, np.int32)).tolist(), [15, 4, 2])

    def test_an_external_definition_replaces_every_weak_one(self):
        weak = "__attribute__((weak, noinline)) int hook(void) { return 1; } int NAME(void) { return hook(); }"
        program = from_units((weak, "-DNAME=first"), (weak, "-DNAME=second"), ("""int first(void), second(void);
            int hook(void) { return 2; }
            kernel void k(global int *p) { p[0] = first(), p[1] = second(); }""", ""))
        self.assertEqual(run(program.k, (1,), np.zeros(2, np.int32)).tolist(), [2, 2])


class UniformGroups(unittest.TestCase):
    def test_the_rule_of_compile_time_holds_for_binaries_and_linked_programs(self):
        source = "kernel void k(global int *p) { p[get_global_id(0)] = get_local_size(0); }"
        for options, allowed in (("", False), ("-cl-std=CL1.2 -DX=-cl-std=CL2.0", False), ("-cl-std=cl2.0", True),
                                 ("-cl-std=CL3.0", True), ("-cl-std=CL3.0 -cl-uniform-work-group-size", False)):
            built = from_source(source, options)
            for program in built, from_binary(built.binaries[0]), from_units((source, options)):
                try:
                    outcome = run(program.k, (6,), np.zeros(6, np.int32), local_size=(4,)).tolist()
                except cl.Error as error:
                    outcome = error.code
                self.assertEqual(outcome, [4, 4, 4, 4, 2, 2] if allowed else cl.status_code.INVALID_WORK_GROUP_SIZE)

    def test_one_unit_that_needs_them_binds_the_whole_program(self):
        kernel = "int one(void); kernel void k(global int *p) { p[get_global_id(0)] = one(); }", "-cl-std=CL3.0"

        def launch(options):
            program = from_units(kernel, ("int one(void) { return 1; }", options))
            return run(program.k, (6,), np.zeros(6, np.int32), local_size=(4,)).tolist()

        self.assertEqual(launch("-cl-std=CL2.0"), [1] * 6)
        for options in "", "-cl-std=CL3.0 -cl-uniform-work-group-size":
            self.assertRaisesRegex(cl.Error, "INVALID_WORK_GROUP_SIZE", launch, options)


class Spirv(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = from_spirv("boundary.spv").build()

    def test_specialization_constants(self):
        for values, expected in (({}, 20), ({2: np.uint32(99)}, 99), ({1: np.uint8(1), 3: np.uint64(5 << 40)}, 5 << 40)):
            program = from_spirv("constants.spv")
            for number, value in values.items():
                program._get_prg().set_specialization_constant(number, value)
            self.assertEqual(run(program.build().constants, (1,), np.zeros(1, np.uint64))[0], expected)

    def test_vectors_and_structs(self):
        layout = {"names": ["tag", "scale", "offset"], "formats": ["i1", "4f4", "i8"], "offsets": [0, 16, 32],
                  "itemsize": 48}
        settings = np.array([(-3, [1.5, 1.5, 1.25, 2], 103)], np.dtype(layout))[0]
        out = run(self.program.vectors, (1,), np.zeros(8, np.float32), np.arange(1, 5, dtype=np.float32), settings)
        self.assertEqual(out.tolist(), [102, 103, 103, 108, 100.5, 100, 100.75, 100])

    def test_images_and_samplers(self):
        pixels = np.arange(24, dtype=np.uint32).reshape(2, 3, 4)
        source, result = (cl.image_from_array(context, pixels, 4, mode) for mode in "rw")
        sampler = cl.Sampler(context, False, cl.addressing_mode.NONE, cl.filter_mode.NEAREST)
        self.program.images(queue, (3, 2), None, source, result, sampler)
        out = np.zeros_like(pixels)
        cl.enqueue_copy(queue, out, result, origin=(0, 0), region=(3, 2))
        np.testing.assert_array_equal(out, pixels[:, [1, 2, 2]] + pixels + 3)

    def test_groups_atomics_and_variables(self):
        data, extremes = np.arange(-2, 6, dtype=np.int32), np.zeros(2, np.int32)
        run(self.program.groups, (8,), data, extremes)
        self.assertEqual(data.tolist(), [100 * n + 3 for n in range(5, -3, -1)])
        self.assertEqual(extremes.tolist(), [-1, -2])


if __name__ == "__main__":
    unittest.main()
