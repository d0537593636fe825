"""The math, common, geometric and relational built-ins on the device. math_accuracy_test has more samples."""

import math
import unittest
from fractions import Fraction

import numpy as np
import pyopencl.array as arrays
from expressions import REALS, any_values, assert_same, build, evaluate, queue, random

COUNT = 768
PI = 4 * np.arctan(np.longdouble(1))
np.seterr(all="ignore")


def by_element(function, at_poles=np.nan):
    def one(value):
        try:
            return function(value)
        except ValueError:
            return at_poles
        except OverflowError:
            return math.copysign(np.inf, value)
    return lambda x: np.array([one(float(value)) for value in x], np.longdouble)


def ieee_remainder(x, y):
    return np.array([math.remainder(a, b) if math.isfinite(a) and b else np.nan for a, b in zip(x, y)], np.longdouble)


def sinpi(x):
    turn = np.fmod(x, 2) - 2 * np.rint(np.fmod(x, 2) / 2)
    return np.sin(PI * np.where(abs(turn) > 0.5, np.sign(turn) - turn, turn))


def tgamma(x):
    return np.where(x == 0, 1 / x, by_element(math.gamma)(x))


# An expression's bound in ulps, and its value in extended precision. The functions of `math` have errors of their own.
REFERENCES = {
    "acos(x)": (4, np.arccos), "acosh(x)": (4, np.arccosh), "asin(x)": (4, np.arcsin), "asinh(x)": (4, np.arcsinh),
    "atan(x)": (5, np.arctan), "atanh(x)": (5, np.arctanh), "cbrt(x)": (2, np.cbrt), "cos(x)": (4, np.cos),
    "cosh(x)": (4, np.cosh), "exp(x)": (3, np.exp), "exp2(x)": (3, np.exp2), "exp10(x)": (3, lambda x: 10**x),
    "expm1(x)": (3, np.expm1), "log(x)": (3, np.log), "log2(x)": (3, np.log2), "log10(x)": (3, np.log10),
    "log1p(x)": (2, np.log1p), "sin(x)": (4, np.sin), "sinh(x)": (4, np.sinh), "tan(x)": (5, np.tan),
    "tanh(x)": (5, np.tanh), "sinpi(x)": (4, sinpi), "atanpi(x)": (5, lambda x: np.arctan(x) / PI),
    "erf(x)": (16, by_element(math.erf)), "erfc(x)": (16, by_element(math.erfc)), "tgamma(x)": (16, tgamma),
    "rsqrt(x)": (2, lambda x: 1 / np.sqrt(x)), "sqrt(x)": (0.5, np.sqrt), "ceil(x)": (0, np.ceil),
    "floor(x)": (0, np.floor), "rint(x)": (0, np.rint), "trunc(x)": (0, np.trunc), "degrees(x)": (2, np.degrees),
    "round(x)": (0, lambda x: np.trunc(x + np.copysign(0.5, x))),
    "atan2(x, y)": (6, np.arctan2), "hypot(x, y)": (4, np.hypot), "pow(x, y)": (16, np.power),
    "fmod(x, y)": (0, np.fmod), "remainder(x, y)": (0, ieee_remainder), "fmax(x, y)": (0, np.fmax),
    "fdim(x, y)": (0.5, lambda x, y: np.where(x <= y, 0, x - y)),
}


def ulps(got, exact):
    limits = np.finfo(got.dtype)
    exponent = np.maximum(np.frexp(exact)[1] - 1, limits.minexp)
    error = np.ldexp(abs(got.astype(np.longdouble) - exact), limits.nmant - exponent)
    same = (got == exact.astype(got.dtype)) | (np.isnan(got) & np.isnan(exact))
    return np.where(same, 0, np.where(np.isnan(error), np.inf, error))


class Math(unittest.TestCase):
    def assert_within(self, bound, got, exact, *inputs):
        errors = ulps(got, exact)
        worst = errors.argmax()
        self.assertLessEqual(errors[worst], bound, f"{got[worst]} for {exact[worst]} at {[x[worst] for x in inputs]}")

    def test_accuracy(self):
        for name, dtype in REALS.items():
            x, y = any_values(dtype, COUNT), any_values(dtype, COUNT)
            for text, got in evaluate({"x": x, "y": y}, dict.fromkeys(REFERENCES, name)).items():
                bound, reference = REFERENCES[text]
                operands = [values.astype(np.longdouble) for values in (x, y)][:text.count(",") + 1]
                with self.subTest(f"{name} {text}"):
                    self.assert_within(min(bound, 1) if name == "half" else bound, got, reference(*operands), x, y)

    def test_approximate_forms(self):
        x = random.uniform(0.01, 30, COUNT).astype(np.float32)
        names = "cos", "exp", "exp2", "exp10", "log", "log2", "log10", "rsqrt", "sin", "sqrt", "tan"
        texts = [f"{prefix}_{name}(x)" for prefix in ("native", "half") for name in names]
        for text, got in evaluate({"x": x}, dict.fromkeys(texts, "float")).items():
            with self.subTest(text):
                self.assert_within(64, got, REFERENCES[text.partition("_")[2]][1](x.astype(np.longdouble)), x)

    def test_approximate_forms_are_the_same_in_lanes_and_in_scalar_code(self):
        """For every entry of the estimates' tables with every exponent, and for subnormal numbers of every size."""
        subnormal = random.integers(0, 1 << 23, 4096) >> random.integers(0, 24, 4096)
        x = np.concatenate([np.arange(1 << 16) << 16, subnormal]).astype(np.uint32).view(np.float32)
        kernel = build("""kernel void estimate(global float *in, global float *out) {
          size_t i = get_global_id(0), n = get_global_size(0);
          out[i] = native_recip(in[i]), out[n + i] = native_rsqrt(in[i]), out[2 * n + i] = native_sqrt(in[i]);
        }""").estimate
        scalar, lanes = (arrays.empty(queue, (3, x.size), np.float32) for _ in range(2))
        for out, group in (scalar, 1), (lanes, 256):
            kernel(queue, x.shape, (group,), arrays.to_device(queue, x).data, out.data)
        assert_same(lanes.get(), scalar.get(), "lanes against scalar code")
        np.testing.assert_allclose(lanes.get()[1:], [1 / np.sqrt(x), np.sqrt(x)], rtol=3e-7)

    def test_relaxed_math_does_not_rearrange_the_library(self):
        x = random.uniform(0.01, 30, COUNT).astype(np.float32)
        texts = "exp(x)", "exp2(x)", "expm1(x)", "log(x)", "log1p(x)", "sin(x)", "sinpi(x)", "erfc(x / 4)", "pow(x, 9)"
        inputs, expressions = {"x": x}, dict.fromkeys(texts, "float")
        strict = evaluate(inputs, expressions)
        for text, got in evaluate(inputs, expressions, options="-cl-fast-relaxed-math").items():
            with self.subTest(text):
                self.assert_within(4, got, strict[text].astype(np.longdouble), x)

    def test_second_results_of_vectors(self):
        x, y = any_values(np.float32, COUNT), random.integers(1, 9, COUNT).astype(np.float32)
        finite, whole = np.isfinite(x), np.zeros(COUNT, np.int32)
        expressions = {"(frexp(x, &n), n)": "int", "frexp(x, &n)": "float", "(remquo(x, y, &n), n)": "int",
                       "(modf(x, &f), f)": "float", "fract(x, &f)": "float", "(sincos(x, &f), f)": "float"}
        got = evaluate({"x": x, "y": y, "n": whole, "f": x}, expressions, width=3)
        assert_same(got["frexp(x, &n)"], np.frexp(x)[0], "frexp")
        assert_same(got["(frexp(x, &n), n)"][finite], np.frexp(x[finite])[1], "exponent")
        assert_same(got["(modf(x, &f), f)"], np.trunc(x), "modf")
        np.testing.assert_array_equal(got["fract(x, &f)"][finite], np.minimum(x - np.floor(x), 1 - 2**-24)[finite])
        self.assert_within(4, got["(sincos(x, &f), f)"], np.cos(x.astype(np.longdouble)), x)
        quotients = [round(Fraction(float(a)) / int(b)) for a, b in zip(x[finite], y[finite])]
        self.assertEqual(list(got["(remquo(x, y, &n), n)"][finite]), [abs(q) % 128 * (-1)**(q < 0) for q in quotients])

    def test_half_fma_rounds_once(self):
        # The products are exactly halfway between two halves, and the addend is lost in single precision.
        x, y = np.full(4, 1536, np.float16), np.array([1 + 2**-10, 1 + 3 * 2**-10] * 2, np.float16)
        z = np.array([2**-24, 2**-24, -2**-24, -2**-24], np.float16)
        got = evaluate({"x": x, "y": y, "z": z}, {"fma(x, y, z)": "half"})["fma(x, y, z)"]
        assert_same(got, np.array([1538, 1541, 1537, 1540], np.float16), "fma")

    def test_lengths_neither_overflow_nor_underflow(self):
        scales = np.repeat(np.ldexp(1.0, random.integers(-140, 125, COUNT // 4)), 4)
        x = (random.uniform(-1, 1, COUNT) * scales).astype(np.float32)
        got = evaluate({"x": x}, {"(float4)length(x)": "float", "normalize(x)": "float"}, width=4)
        length = np.repeat(np.linalg.norm(x.astype(np.longdouble).reshape(-1, 4), axis=1), 4)
        self.assert_within(3, got["(float4)length(x)"], length, x)
        self.assert_within(4, got["normalize(x)"], x / length, x)

    def test_relations_are_1_for_scalars_and_all_ones_for_vectors(self):
        for name, mask, width in ("half", "short", 2), ("float", "int", 1), ("double", "long", 8):
            x, y = any_values(REALS[name], COUNT), any_values(REALS[name], COUNT)
            wanted = {"isnan(x)": np.isnan(x), "isinf(x)": np.isinf(x), "signbit(x)": np.signbit(x),
                      "isnormal(x)": np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).tiny), "isnotequal(x, y)": x != y,
                      "islessgreater(x, y)": (x < y) | (x > y), "isunordered(x, y)": np.isnan(x) | np.isnan(y)}
            for text, got in evaluate({"x": x, "y": y}, dict.fromkeys(wanted, mask), width).items():
                assert_same(got, wanted[text] * (1 if width == 1 else -1), f"{name} {text}")


if __name__ == "__main__":
    unittest.main()
