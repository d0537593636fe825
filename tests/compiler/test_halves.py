"""Halves on a device that has no instructions for them, bit for bit against NumPy. This runs under each RVX_VECTORIZE."""

import unittest

import numpy as np
from numpy.testing import assert_array_equal
from on_device import from_source, run

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
EDGES = np.float16([0, -0.0, np.inf, -np.inf, np.nan, 65504, -65504, 16, 2**-14, 2**-24, -2**-24, 0.5, 1, -1, 1.5, 2])


def compute(statements, out, *inputs, width=""):
    """Runs statements in which `a`, `b` and `c` are elements of the inputs, and `o[0]`, `o[n]`... those of `out`."""
    types = {np.float16: "half", np.float32: "float", np.float64: "double", np.int32: "int"}
    named = [(types[each.dtype.type] + width, name) for each, name in zip(inputs, "abc")]
    parameters = "".join(f", global {kind} *{name}s" for kind, name in named)
    loads = "".join(f"{kind} {name} = {name}s[i];" for kind, name in named)
    kernel = from_source(f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global {types[out.dtype.type]}{width} *o{parameters}) {{
          size_t i = get_global_id(0), n = get_global_size(0); o += i; {loads} {statements} }}""").k
    return run(kernel, (len(inputs[0]) // int(width or 1),), out, *inputs, local_size=(64,))


def assert_same(got, expected):
    """Any NaN will do for another, but zeros have their signs."""
    expected = np.asarray(expected).astype(got.dtype)
    assert_array_equal(got, expected)
    assert_array_equal(np.signbit(got)[got == 0], np.signbit(expected)[got == 0])


def operands():
    """Every half against a random one, and all pairs of the edge cases."""
    others = np.random.default_rng(1).permutation(EVERY_HALF)
    return np.r_[EVERY_HALF, EDGES.repeat(len(EDGES))], np.r_[others, np.tile(EDGES, len(EDGES))]


class Halves(unittest.TestCase):
    def setUp(self):
        self.enterContext(np.errstate(all="ignore"))

    def test_each_operation_is_rounded(self):
        a, b = operands()
        x, y = np.float64(a), np.float64(b)
        product = np.float64(np.float16(x * y))
        expected = [x + y, x - y, x * y, x / y, product + x, -product, np.where(x < y, product, y)]
        for width in "", "4":
            out = compute("o[0] = a + b; o[n] = a - b; o[2 * n] = a * b; o[3 * n] = a / b; o[4 * n] = a * b + a;"
                          "o[5 * n] = -(a * b); o[6 * n] = a < b ? a * b : b;",
                          np.zeros((len(expected), len(a)), np.float16), a, b, width=width)
            assert_same(out, expected)

    def test_widening(self):
        assert_same(compute("*o = a;", np.zeros(1 << 16, np.float32), EVERY_HALF), EVERY_HALF)

    def test_narrowing_at_and_around_every_tie(self):
        steps = np.r_[np.float64(EVERY_HALF[:0x7C00]), 65536]
        for kind in np.float32, np.float64:
            ties = kind((steps[1:] + steps[:-1]) / 2)
            far = kind([1e-45, 1e-30, 65536, 1e5, 2.0**114, 2.0**115, 3e38, np.inf, np.nan] * 64)
            values = np.r_[ties, np.nextafter(ties, kind(0)), np.nextafter(ties, kind(np.inf)), far]
            values = np.r_[values, -values]
            assert_same(compute("*o = a;", np.zeros(len(values), np.float16), values), values)

    def test_integers(self):
        values = np.r_[np.arange(-70000, 70000, 7)[:19968], np.full(64, 2**31 - 1)].astype(np.int32)
        assert_same(compute("*o = a;", np.zeros(len(values), np.float16), values), np.float64(values))

    def test_a_sum_in_a_loop_is_rounded_at_each_step(self):
        a, b = (np.random.default_rng(seed).normal(0, 3, 256).astype(np.float16) for seed in (2, 3))
        expected = a
        for _ in range(40):
            expected = expected + a * b
        out = compute("half s = a; for (int k = 0; k < cs[0]; ++k) s += a * b; *o = s;",
                      np.zeros(256, np.float16), a, b, np.full(256, 40, np.int32))
        assert_same(out, expected)

    def test_a_half_that_is_only_moved_keeps_its_bits(self):
        never = np.zeros(1 << 16, np.int32)
        out = compute("o[0] = b ? a * a : a; o[n] = -a; half s = a; for (int k = 0; k < b; ++k) s *= a; o[2 * n] = s;",
                      np.zeros((3, 1 << 16), np.float16), EVERY_HALF, never).view(np.uint16)
        bits = EVERY_HALF.view(np.uint16)
        assert_array_equal(out, [bits, bits ^ 0x8000, bits])


if __name__ == "__main__":
    unittest.main()
