"""The integer built-ins on the device, against Python's unbounded integers."""

import unittest

import numpy as np
from expressions import INTEGERS, any_values, evaluate

COUNT = 240


def references(limits):
    bits, mask = limits.bits, 2**limits.bits - 1

    def saturated(value):
        return min(max(value, limits.min), limits.max)

    return {
        "abs(x)": lambda x, y, z: abs(x),
        "abs_diff(x, y)": lambda x, y, z: abs(x - y),
        "add_sat(x, y)": lambda x, y, z: saturated(x + y),
        "sub_sat(x, y)": lambda x, y, z: saturated(x - y),
        "mad_sat(x, y, z)": lambda x, y, z: saturated(x * y + z),
        "hadd(x, y)": lambda x, y, z: x + y >> 1,
        "rhadd(x, y)": lambda x, y, z: x + y + 1 >> 1,
        "mad_hi(x, y, z)": lambda x, y, z: (x * y >> bits) + z,
        "clamp(x, min(y, z), max(y, z))": lambda x, y, z: sorted([x, y, z])[1],
        "rotate(x, y)": lambda x, y, z: ((x & mask) << bits | x & mask) << y % bits >> bits,
        "clz(x)": lambda x, y, z: bits - (x & mask).bit_length(),
        "ctz(x)": lambda x, y, z: (x & -x).bit_length() - 1 if x else bits,
        "popcount(x)": lambda x, y, z: (x & mask).bit_count(),
        "bitselect(x, y, z)": lambda x, y, z: x & ~z | y & z,
        "bit_reverse(x)": lambda x, y, z: int(f"{x & mask:0{bits}b}"[::-1], 2),
        "bitfield_insert(x, y, 2, 5)": lambda x, y, z: x & ~0x7C | y << 2 & 0x7C,
        "bitfield_extract_signed(x, 3, 4)": lambda x, y, z: (x >> 3 & 15 ^ 8) - 8,
        f"bitfield_extract_unsigned(x, 0, {bits})": lambda x, y, z: x,
    }


class Integers(unittest.TestCase):
    def check(self, name, width):
        limits = np.iinfo(INTEGERS[name])
        inputs = {operand: any_values(INTEGERS[name], COUNT) for operand in "xyz"}
        rows = list(zip(*(values.tolist() for values in inputs.values())))
        wanted = {f"as_{name}#({text})": reference for text, reference in references(limits).items()}
        for text, got in evaluate(inputs, dict.fromkeys(wanted, name), width).items():
            wrong = [(row, value) for row, value in zip(rows, got.tolist())
                     if (value - wanted[text](*row)) % 2**limits.bits]
            self.assertEqual(wrong[:3], [], f"{name} {text}")

    def test_scalars(self):
        for name in INTEGERS:
            self.check(name, 1)

    def test_vectors(self):
        for name, width in ("char", 16), ("ushort", 3), ("int", 4), ("long", 2):
            self.check(name, width)


if __name__ == "__main__":
    unittest.main()
