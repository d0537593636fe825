"""What the front end makes of programs, checked by running them."""

import subprocess
import unittest
from pathlib import Path

import numpy as np
import pyopencl as cl
from rvx_testing import ROOT, RVX

DATA = Path(__file__).parent / "data"
EXAMPLE = ROOT / "examples/custom-device"

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


def run(kernel, size, *arguments):
    """Launches one work-group, and updates the arrays among the arguments."""
    flags = cl.mem_flags.COPY_HOST_PTR
    passed = [cl.Buffer(context, flags, hostbuf=a) if isinstance(a, np.ndarray) else a for a in arguments]
    kernel(queue, size, size, *passed)
    for argument, buffer in zip(arguments, passed):
        if isinstance(argument, np.ndarray):
            cl.enqueue_copy(queue, argument, buffer)
    return arguments[0]


def from_source(source, options=""):
    return cl.Program(context, source).build(options)


def from_binary(binary):
    return cl.Program(context, context.devices, [binary]).build()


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

    def test_a_program_may_use_the_names_of_the_c_library(self):
        program = from_source("""
            typedef struct { float v[300]; } Big;
            __attribute__((noinline)) float memcpy(float x) { return x + 1; }
            float sqrtf(float x) { return -x; }
            kernel void memset(global Big *b) { b[1] = b[0]; b[1].v[0] = sqrt(b[0].v[16]) + memcpy(1) + sqrtf(1); }""")
        data = run(program.memset, (1,), np.arange(600, dtype=np.float32))
        self.assertEqual(data[300:].tolist(), [5] + list(range(1, 300)))

    def test_the_sample_binary_runs(self):
        program = from_binary((DATA / "version1.bin").read_bytes())
        self.assertEqual(run(program.count, (2,), np.zeros(2, np.float32)).tolist(), [46, 46])

    def test_cpp_for_riscv_runs(self):
        command = ["clang-19", "--target=riscv64", "-O1", "-g", "-fno-rtti", "-fno-exceptions", "-emit-llvm", "-c"]
        program = from_binary(subprocess.check_output(command + [DATA / "closure.cpp", "-o", "-"]))
        data = run(program.scale, (4,), np.arange(4, dtype=np.float32), np.float32(2), np.int16(-10))
        self.assertEqual(data.tolist(), [-7, -5, -3, -1])

    def test_the_custom_device_example(self):
        command = [RVX, "run", "--device", EXAMPLE / "device.toml", "--", EXAMPLE / "demo.py"]
        output = subprocess.check_output(command, text=True)
        self.assertEqual(output.splitlines()[1:], [
            "revision: 0x20a", "reversed: 0x0807060504030201", "checksum: 1026", "relu: [0.0, 2.0, 0.0, 4.0]"])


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
