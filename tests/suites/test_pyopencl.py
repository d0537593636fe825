"""PyOpenCL's own kernels: arrays, reductions, scans, sorting and random numbers."""

import unittest

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from pyopencl import algorithm, bitonic_sort, clmath, clrandom, scan

COUNT = 5003
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)


def on_both(values):
    return values, arrays.to_device(queue, values)


def integers(count=COUNT):
    return on_both(random.integers(0, 1000, count, dtype=np.int32))


def reals(dtype=np.float32):
    return on_both(random.uniform(0.1, 4, COUNT).astype(dtype))


class Quick(unittest.TestCase):
    def test_arithmetic(self):
        (x, device_x), (y, device_y) = reals(), reals()
        np.testing.assert_allclose((2 * device_x + clmath.exp(device_y)).get(), 2 * x + np.exp(y), rtol=1e-6)

    def test_sum(self):
        x, device_x = integers()
        self.assertEqual(arrays.sum(device_x).get(), x.sum())

    def test_scan(self):
        x, device_x = integers()
        np.testing.assert_array_equal(arrays.cumsum(device_x).get(), np.cumsum(x))

    def test_bitonic_sort(self):
        x, device_x = integers(16)
        result, _ = bitonic_sort.BitonicSort(context)(device_x, axis=0)
        np.testing.assert_array_equal(result.get(), np.sort(x))

    def test_uniform_random_numbers(self):
        x = clrandom.PhiloxGenerator(context, seed=1).uniform(queue, COUNT, np.float32).get()
        counts, _ = np.histogram(x, 10, (0, 1))
        self.assertEqual(counts.sum(), COUNT)
        np.testing.assert_allclose(counts, COUNT / 10, rtol=0.2)


class Full(unittest.TestCase):
    def test_math_functions(self):
        for dtype in np.float32, np.float64:
            x, device_x = reals(dtype)
            for name in "sin", "cos", "tanh", "log", "log10", "sqrt", "cbrt", "floor", "expm1":
                np.testing.assert_allclose(getattr(clmath, name)(device_x).get(), getattr(np, name)(x.astype(float)),
                                           rtol=8 * np.finfo(dtype).eps, err_msg=name)

    def test_complex_numbers(self):
        x, device_x = on_both(reals(float)[0] + 1j * reals(float)[0])
        np.testing.assert_allclose((device_x**2 / (device_x + 1)).get(), x**2 / (x + 1), rtol=1e-13)
        np.testing.assert_allclose(arrays.vdot(device_x, device_x).get(), np.vdot(x, x), rtol=1e-13)

    def test_indexing(self):
        (x, device_x), (index, device_index) = reals(), integers()
        np.testing.assert_array_equal(arrays.take(device_x, device_index).get(), x[index])
        np.testing.assert_array_equal(arrays.concatenate([device_x[7:], device_x[:7]]).get(), np.roll(x, -7))
        np.testing.assert_array_equal(arrays.if_positive(device_x - 2, device_x, -device_x).get(), np.where(x > 2, x, -x))
        np.testing.assert_array_equal(device_x.astype(np.int16).get(), x.astype(np.int16))

    def test_reductions(self):
        for dtype in np.float32, np.float64:
            (x, device_x), (y, device_y) = reals(dtype), reals(dtype)
            self.assertEqual(arrays.max(device_x).get(), x.max())
            self.assertEqual(arrays.min(device_x).get(), x.min())
            np.testing.assert_allclose(arrays.dot(device_x, device_y).get(), x.astype(float) @ y, rtol=1e-5)

    def test_segmented_scan(self):
        (x, device_x), result = integers(), arrays.empty(queue, COUNT, np.int32)
        kernel = scan.GenericScanKernel(context, np.int32, arguments="int *x, int *out", input_expr="x[i]",
                                        scan_expr="across_seg_boundary ? b : a + b", neutral="0",
                                        is_segment_start_expr="i % 97 == 0", output_statement="out[i] = item")
        kernel(device_x, result)
        segments = np.split(x, range(97, COUNT, 97))
        np.testing.assert_array_equal(result.get(), np.concatenate([np.cumsum(segment) for segment in segments]))

    def test_compaction(self):
        x, device_x = integers()
        kept, count, _ = algorithm.copy_if(device_x, "ary[i] > 300")
        np.testing.assert_array_equal(kept.get()[:count.get()], x[x > 300])
        distinct, count, _ = algorithm.unique(arrays.to_device(queue, np.sort(x)))
        np.testing.assert_array_equal(distinct.get()[:count.get()], np.unique(x))

    def test_radix_sort(self):
        x, device_x = integers()
        sort = algorithm.RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
        (result,), _ = sort(device_x, key_bits=10)
        np.testing.assert_array_equal(result.get(), np.sort(x))

    def test_bitonic_sort(self):
        x, device_x = on_both(random.random((4, 1024), np.float32))
        result, _ = bitonic_sort.BitonicSort(context)(device_x, axis=1)
        np.testing.assert_array_equal(result.get(), np.sort(x, axis=1))

    def test_normal_random_numbers(self):
        for generator in clrandom.PhiloxGenerator, clrandom.ThreefryGenerator:
            for dtype in np.float32, np.float64:
                x = generator(context, seed=1).normal(queue, 4 * COUNT, dtype, mu=3, sigma=2).get()
                np.testing.assert_allclose([x.mean(), x.std()], [3, 2], atol=0.06)


if __name__ == "__main__":
    unittest.main()
