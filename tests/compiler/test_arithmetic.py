"""Results that must not depend on the local size or on RVX_VECTORIZE, under which this runs in each mode."""

import random
import unittest

import numpy as np
from numpy.testing import assert_array_equal
from on_device import from_source, run

N = 64


def fused(a, b, c):
    """A product of floats is exact in a long double, and these sums are too."""
    return (np.longdouble(a) * np.longdouble(b) + np.longdouble(c)).astype(np.float32)


class Rounding(unittest.TestCase):
    def test_a_product_of_constants_is_fused_like_any_other(self):
        kernel = from_source("""kernel void k(global float *x) {
              x[get_global_id(0)] = get_local_id(0) % 4 * 0.7f - x[get_global_id(0)];
            }""").k
        ids = (np.arange(N) % 4).astype(np.float32)
        start = ids * np.float32(0.7)
        expected = fused(ids, np.float32(0.7), -start)
        self.assertTrue(expected.any())
        for size in 4, N:
            assert_array_equal(run(kernel, (N,), start.copy(), local_size=(size,)), expected)

    def test_a_long_sum_of_products_is_fused_at_each_step(self):
        kernel = from_source("""kernel void k(global float *out, global const float *x, int n) {
              float sum = 0;
              for (int k = 0; k < n; ++k) sum += x[get_global_id(0) * n + k] * x[k];
              out[get_global_id(0)] = sum;
            }""").k
        x = np.random.default_rng(1).uniform(1, 2, (4, 300)).astype(np.float32)
        expected = np.zeros(4, np.float32)
        for k in range(300):
            expected = fused(x[:, k], x[0, k], expected)
        for size in 1, 4:
            assert_array_equal(run(kernel, (4,), np.zeros(4, np.float32), x, np.int32(300), local_size=(size,)), expected)

    def test_contraction_can_be_turned_off(self):
        kernel = from_source("""#pragma OPENCL FP_CONTRACT OFF
            kernel void k(global float *x) { size_t i = get_global_id(0); x[i] = x[i] * x[i] - 1; }""").k
        x = np.random.default_rng(2).uniform(1, 1.01, N).astype(np.float32)
        assert_array_equal(run(kernel, (N,), x.copy()), x * x - np.float32(1))

    def test_clang_s_math_functions_give_the_same_for_constants(self):
        names = "sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10".split()
        calls = [(f"__builtin_{name}f(x)", f"{name}(x)") for name in names]
        calls += [("__builtin_powf(x, 2.7f)", "pow(x, 2.7f)"), ("__builtin_powif(x, 7)", "pown(x, 7)"),
                  ("__builtin_elementwise_sin((float2)(1, x)).y", "sin(x)")]
        body = "".join(f"*out++ = {ours} == {theirs.replace('(x', '(zero + x')};" for ours, theirs in calls)
        kernel = from_source(f"""kernel void k(global int *out, float zero) {{
              const float x = 0.2f + get_local_id(0) * 0.3f;
              out += get_local_id(0) * {len(calls)};
              {body}
            }}""").k
        self.assertTrue(run(kernel, (2,), np.zeros(2 * len(calls), np.int32), np.float32(0)).all())

    def test_frexp(self):
        kernel = from_source("""kernel void k(global float *f, global double *d, global int2 *exponents) {
              int i = get_global_id(0), of_float, of_double;
              f[i] = __builtin_frexpf(f[i], &of_float), d[i] = __builtin_frexp(d[i], &of_double);
              exponents[i] = (int2)(of_float, of_double);
            }""").k
        doubles = np.array([0, 1, -3, 1e-40, 6.5e30, 0.1, -1e-3, 1024])
        floats, exponents = doubles.astype(np.float32), np.zeros((8, 2), np.int32)
        expected = np.frexp(floats), np.frexp(doubles)
        run(kernel, (8,), floats, doubles, exponents)
        assert_array_equal([floats, exponents[:, 0]], expected[0])
        assert_array_equal([doubles, exponents[:, 1]], expected[1])


class OpenResults(unittest.TestCase):
    """OpenCL leaves these values to the implementation, but the rest of the kernel must run as written."""

    def test_a_divisor_can_still_be_tested_for_zero(self):
        kernel = from_source("""kernel void k(global int2 *out, global const int *divisors, uint zero) {
              int i = get_global_id(0), quotient = 1000 / divisors[i];
              uint rest = i % zero;
              out[i] = (int2)(quotient, rest);
              if (divisors[i] == 0) out[i].x = -7;
              if (zero == 0) out[i].y = 9;
            }""").k
        divisors = np.arange(N, dtype=np.int32) % 5 - 2
        out = run(kernel, (N,), np.zeros((N, 2), np.int32), divisors, np.uint32(0))
        self.assertEqual(out.tolist(), [[1000 // d if d else -7, 9] for d in divisors.tolist()])

    def test_conversions_out_of_range_are_the_same_for_constants(self):
        values = [1e20, -1e20, 70000.5, -300.5, float("nan"), 3e9]
        literals = ["NAN" if np.isnan(value) else f"{value}f" for value in values]

        def expected(value, dtype):
            limits = np.iinfo(dtype if np.dtype(dtype).itemsize >= 4 else np.int32)
            word = 0 if np.isnan(value) else min(max(int(np.float32(value)), limits.min), limits.max)
            return np.array(word, limits.dtype).astype(dtype)

        for name, dtype in ("uchar", np.uint8), ("short", np.int16), ("int", np.int32), ("ulong", np.uint64):
            forms = [f"({name})(#)", f"convert_{name}_rtz((double)#)", f"convert_{name}4((float4)(#)).z"]
            operands = literals + [f"x[{j} * {N} + i]" for j in range(len(values))]
            terms = [form.replace("#", operand) for form in forms for operand in operands]
            body = "".join(f"out[{j} * {N} + i] = {term};" for j, term in enumerate(terms))
            kernel = from_source(f"kernel void k(global {name} *out, global float *x) {{"
                                 f"size_t i = get_global_id(0); {body} }}").k
            out = run(kernel, (N,), np.full((len(terms), N), 99, dtype), np.float32(values).repeat(N))
            rows = np.array([expected(value, dtype) for value in values] * 2 * len(forms))
            assert_array_equal(out, rows[:, None].repeat(N, axis=1), name)


class WideIntegers(unittest.TestCase):
    """Clang gives literals such as 1ULL 128 bits."""

    def test_division_and_conversion(self):
        kernel = from_source("""kernel void k(global ulong4 *out, global ulong4 *in, global double2 *reals) {
              size_t i = get_global_id(0);
              unsigned long long a = in[i].x * 1ULL << 64 | in[i].y, b = in[i].z * 1ULL << 32 | 1;
              out[i] = (ulong4)(a / b, a % b, (long long)a / -(long long)b, (long long)a % (long long)b);
              in[i].w = (unsigned long long)reals[i].x >> 40;
              reals[i] = (double2)(a, (float)(long long)a);
            }""").k
        generator = random.Random(3)
        rows = [[generator.getrandbits(generator.choice([0, 7, 33, 64, 64])) for _ in range(4)] for _ in range(N)]
        words, out = np.array(rows, np.uint64), np.zeros((N, 4), np.uint64)
        starts = [float(generator.getrandbits(generator.randrange(1, 104))) for _ in range(N)]
        reals = np.array([[start, 0] for start in starts])
        run(kernel, (N,), out, words, reals)
        for i, (x, y, z, _) in enumerate(rows):
            a, b = x << 64 | y, z << 32 | 1
            signed = a - (a >> 127 << 128)
            sign = -1 if signed < 0 else 1
            expected = [a // b, a % b, -sign * (abs(signed) // b), sign * (abs(signed) % b)]
            self.assertEqual(out[i].tolist(), [value % 2**64 for value in expected])
            self.assertEqual(int(words[i, 3]), int(starts[i]) >> 40)
            self.assertEqual(reals[i].tolist(), [float(a), float(np.float32(float(signed)))])

    def test_a_product_of_mixed_signs_is_checked_for_overflow(self):
        kernel = from_source("""kernel void k(global long2 *pairs) {
              global long2 *pair = pairs + get_global_id(0);
              long product;
              pair->y = __builtin_mul_overflow(pair->x, (ulong)pair->y, &product);
              pair->x = product;
            }""").k
        pairs = [(-3, 5), (-1, 2**63), (1, 2**63), (-2**31, 2**32), (2**31, 2**32), (-2**63, 2**64 - 1), (0, 2**63)]
        out = run(kernel, (len(pairs),), np.array([[a % 2**64, b] for a, b in pairs], np.uint64))
        self.assertEqual(out.tolist(), [[a * b % 2**64, not -2**63 <= a * b < 2**63] for a, b in pairs])


class Components(unittest.TestCase):
    def test_work_items_assign_different_components_of_one_vector(self):
        cases = [("uint4", ".xy", ".zw", [0, 1], [2, 3]), ("uchar8", ".s70", ".s34", [7, 0], [3, 4]),
                 ("float3", ".zx", ".y", [2, 0], [1]), ("long4", ".odd", ".even", [1, 3], [0, 2]),
                 ("short16", ".hi.lo", ".s0", [8, 9, 10, 11], [0]), ("int4", "[one]", "[3 * one]", [1], [3])]
        types = {"uint": np.uint32, "uchar": np.uint8, "float": np.float32, "long": np.int64, "short": np.int16,
                 "int": np.int32}
        for (vector, first, second, first_places, second_places), qualifier in zip(cases, ["", "volatile"] * 3):
            element = vector.rstrip("0123456789")
            width = max(int(vector[len(element):]), 4)
            kernel = from_source(f"""
                #define ASSIGN(p) if (i & 1) (p){first} = ({element})i; else (p){second} += ({element})i
                kernel void k({qualifier} global {vector} *direct, global {vector} *copied, int one) {{
                  {qualifier} local {vector} shared[{N // 2}];
                  int i = get_local_id(0);
                  ASSIGN(direct[i / 2]);
                  if (i < {N // 2}) shared[i] = copied[i];
                  barrier(CLK_LOCAL_MEM_FENCE);
                  ASSIGN(shared[i / 2]);
                  barrier(CLK_LOCAL_MEM_FENCE);
                  if (i < {N // 2}) copied[i] = shared[i];
                }}""").k
            direct, copied, expected = (np.full((N // 2, width), 100, types[element]) for _ in range(3))
            expected[:, first_places] = np.arange(1, N, 2)[:, None]
            expected[:, second_places] = 100 + np.arange(0, N, 2)[:, None]
            run(kernel, (N,), direct, copied, np.int32(1))
            used = int(vector[len(element):])
            assert_array_equal([direct[:, :used], copied[:, :used]], [expected[:, :used]] * 2, vector)

    def test_a_copy_that_is_changed_and_stored_replaces_the_whole_vector(self):
        kernel = from_source("""kernel void k(global int4 *p, int zero) {
              int4 copy = *p;
              p[zero].zw = (int2)(8, 9);
              copy.x = 7;
              *p = copy;
              p[1].xy = p[1].yx;
              p[2] = p[2].xyxz;
            }""").k
        self.assertEqual(run(kernel, (1,), np.arange(12, dtype=np.int32), np.int32(0)).tolist(),
                         [7, 1, 2, 3, 5, 4, 6, 7, 8, 9, 8, 10])


class Division(unittest.TestCase):
    def test_a_quotient_by_zero_may_be_computed_and_discarded(self):
        program = from_source("""
            kernel void scalar(global int *x, int k) {
              int i = get_global_id(0), quotient = 1000 / x[i], rest = i % k;
              x[i] = (x[i] ? quotient : 7) + (k ? rest : 100);
            }
            kernel void vector(global int4 *x, int k) {
              int4 divisor = x[get_global_id(0)];
              x[get_global_id(0)] = select(1000 / divisor, 7, divisor == k) + 100;
            }""")
        x = np.int32(N // 4 * [0, 1, -1, -8])
        for kernel, items in (program.scalar, N), (program.vector, N // 4):
            assert_array_equal(run(kernel, (items,), x.copy(), np.int32(0)), N // 4 * [107, 1100, -900, -25])

    def test_a_quotient_that_overflows_is_some_number(self):
        kernel = from_source("""
            kernel void k(global int *x, int k) {
              int i = get_global_id(0), lowest = INT_MIN, minus_one = -1;
              int quotient = lowest / minus_one + lowest % minus_one;
              x[i] = (quotient | 1) / (quotient | 1) + x[i] / k + x[i] % k;
            }""").k
        x = np.int32([-2**31, -2**31 + 2, -7, 7])
        self.assertEqual(run(kernel, (3,), x[1:].copy(), np.int32(-1)).tolist(), [2**31 - 1, 8, -6])
        self.assertEqual(run(kernel, (4,), x.copy(), np.int32(-2)).tolist(), [2**30 + 1, 2**30, 3, -1])


if __name__ == "__main__":
    unittest.main()
