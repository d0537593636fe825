"""The kernels of clCreateProgramWithBuiltInKernels."""

import unittest

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from expressions import context, queue, random


class Kernel(cl.Kernel):
    function_name = "built_in"  # PyOpenCL makes an identifier of this, and fails on the dots.


def run(name, shape, group, inputs, output, *sizes):
    program = cl.create_program_with_built_in_kernels(context, [queue.device], name).build()
    buffers = [arrays.to_device(queue, values) for values in [*inputs, output]]
    Kernel(program, name)(queue, shape, group, *(buffer.data for buffer in buffers), *map(np.uint32, sizes))
    return buffers[-1].get()


def whole_numbers(*shape):
    """Their sums are exact, in any order."""
    return random.integers(-9, 10, shape).astype(np.float32)


class BuiltinKernels(unittest.TestCase):
    def test_elementwise_kernels(self):
        x, y = random.integers(-2**31, 2**31, (2, 1000), np.int32)
        reals = whole_numbers(1000)
        for name, inputs, wanted in [("pocl.copy.i8", [x.view(np.int8)], x.view(np.int8)),
                                     ("pocl.add.i32", [x, y], x + y), ("pocl.mul.i32", [x, y], x * y),
                                     ("pocl.abs.f32", [reals], abs(reals))]:
            np.testing.assert_array_equal(run(name, wanted.shape, None, inputs, np.zeros_like(wanted)), wanted, name)

    def test_matrix_products(self):
        m, n, k = 23, 77, 19
        a, b = whole_numbers(m, k), whole_numbers(k, n)
        for name, shape, group in [("pocl.sgemm.local.f32", (80, 32), (16, 16)), ("rvx.sgemm.f32", (n, m), None),
                                   ("rvx.sgemm.f32", (3,), (1,))]:
            np.testing.assert_array_equal(run(name, shape, group, [a, b], whole_numbers(m, n), m, n, k), a @ b, name)

    def test_sums(self):
        x = whole_numbers(1001)
        np.testing.assert_array_equal(run("rvx.reduce_sum.f32", (1,), (1,), [x], whole_numbers(1), len(x)), [x.sum()])
        np.testing.assert_array_equal(run("rvx.reduce_sum.f32", (32,), (8,), [x], whole_numbers(4), len(x)),
                                      [part.sum() for part in np.split(x, [251, 502, 753])])


if __name__ == "__main__":
    unittest.main()
