"""convert_ and the half-precision loads and stores on the device, in every rounding mode."""

import unittest

import numpy as np
import pyopencl.array as arrays
from expressions import INTEGERS, REALS, TYPES, any_values, assert_same, build, evaluate, queue, random

COUNT = 240
MODES = {"_rte": np.rint, "_rtz": np.trunc, "_rtp": np.ceil, "_rtn": np.floor}
np.seterr(all="ignore")


def to_real(values, dtype, mode):
    """Extended precision holds every source type exactly. Scaled to whole ulps, rounding is that to an integer."""
    exact, limits = values.astype(np.longdouble), np.finfo(dtype)
    ulp = np.ldexp(np.longdouble(1), np.maximum(np.frexp(exact)[1] - 1, limits.minexp) - limits.nmant)
    rounded = MODES[mode](exact / ulp) * ulp
    low = -np.inf if mode in ("_rte", "_rtn") else -limits.max
    high = np.inf if mode in ("_rte", "_rtp") else limits.max
    return np.where(np.isfinite(exact), np.clip(rounded, low, high), exact).astype(dtype)


def to_integer(values, dtype, mode):
    limits = np.iinfo(dtype)
    rounded = MODES[mode](np.nan_to_num(values.astype(np.longdouble)))
    return np.clip(rounded, np.longdouble(limits.min), np.longdouble(limits.max)).astype(dtype)


def source_values(name):
    values = any_values(TYPES[name], COUNT)
    if name in REALS:
        values[:COUNT // 4] = np.ldexp(random.uniform(-1, 1, COUNT // 4), random.integers(-26, 66, COUNT // 4))
    return values


class Conversions(unittest.TestCase):
    def check(self, source, width):
        x, wanted = source_values(source), {}
        for mode in MODES:
            wanted |= {f"convert_{name}#{mode}(x)": (name, to_real(x, dtype, mode)) for name, dtype in REALS.items()}
        for mode in MODES if source in REALS else ["_rtz"]:
            wanted |= {f"convert_{name}#_sat{mode}(x)": (name, to_integer(x, dtype, mode))
                       for name, dtype in INTEGERS.items()}
        for text, got in evaluate({"x": x}, {text: name for text, (name, _) in wanted.items()}, width).items():
            assert_same(got, wanted[text][1], f"{text} of {source}")

    def test_scalars(self):
        for source in TYPES:
            self.check(source, 1)

    def test_vectors(self):
        for source, width in ("float", 4), ("ulong", 2), ("int", 3):
            self.check(source, width)

    def test_halves_that_are_only_moved_keep_their_bits(self):
        every_half, moved = np.arange(2**16, dtype=np.uint16), arrays.empty(queue, 2**16, np.uint32)
        triples = arrays.to_device(queue, np.repeat(every_half, 3))
        build("""
            kernel void move(global const half *in, global half2 *out) {
              out[get_global_id(0)] = vload3(get_global_id(0), in).hi;
            }""").move(queue, every_half.shape, None, triples.data, moved.data)
        np.testing.assert_array_equal(moved.get() & 0xFFFF, every_half)

    def test_half_loads_and_stores(self):
        every_half = np.arange(2**16, dtype=np.uint16).view(np.float16)
        stores = "".join(f"vstore_half{mode}(x[i], i, out + {row * COUNT});" for row, mode in enumerate(MODES))
        program = build("""
            kernel void load(global const half *in, global float4 *out) {
              out[get_global_id(0)] = vload_half4(get_global_id(0), in);
            }""" + "".join(f"""
            kernel void store_{name}(global const {name} *x, global half *out) {{
              size_t i = get_global_id(0);
              {stores}
            }}""" for name in ("float", "double")))
        loaded = arrays.empty(queue, len(every_half), np.float32)
        program.load(queue, (len(every_half) // 4,), None, arrays.to_device(queue, every_half).data, loaded.data)
        assert_same(loaded.get(), every_half.astype(np.float32), "vload_half4")
        for name in "float", "double":
            x, stored = source_values(name), arrays.empty(queue, (len(MODES), COUNT), np.float16)
            getattr(program, f"store_{name}")(queue, (COUNT,), None, arrays.to_device(queue, x).data, stored.data)
            for mode, got in zip(MODES, stored.get()):
                assert_same(got, to_real(x, np.float16, mode), f"vstore_half{mode} of {name}")


if __name__ == "__main__":
    unittest.main()
