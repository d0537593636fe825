"""Random kernels against their models. Usage: test_random.py FIRST_SEED COUNT"""

import os
import random
import subprocess
import sys
import unittest

import numpy as np
import pyopencl as cl

import rvx_testing
from launching import run
from random_kernels import RandomKernel
from random_memory import FIELDS, REAL_SUM, SUMS, TOTALS

COMPILER = rvx_testing.BUILD / "libexec/pocl-rvx/rvx-compiler"
FIRST_SEED, COUNT = (int(word) for word in sys.argv[1:3])
os.environ.setdefault("RVX_TIMEOUT", "60")


def bitcode_of(source):
    """As another compiler would hand it over: in SSA form, and with no word on where its loops end."""
    clang = ["clang-22", "--target=spir64", "-x", "cl", "-cl-std=CL3.0", "-w", "-O0", "-Xclang", "-disable-O0-optnone",
             "-emit-llvm", "-c", "-", "-o", "-"]
    unoptimised = subprocess.check_output(clang, input=source.encode())
    return subprocess.check_output(["opt-22", "-passes=sroa"], input=unoptimised)


class RandomKernels(unittest.TestCase):
    def check(self, kernel, code, options, numbers):
        def words(*shape):
            return numbers.integers(0, 2**32, shape, np.uint32)
        items = int(np.prod(kernel.global_size))
        inputs, (u,), cells, records = words(items), words(1), words(4), words(items, FIELDS)
        expected = kernel.expected(inputs, u, cells, records)
        out, to, totals = np.zeros_like(inputs), records.copy(), np.zeros(TOTALS, np.uint32)
        source = to if kernel.is_aliased else records
        run(code, kernel.global_size, kernel.local_size, out, inputs, u, np.void(cells.tobytes()), to, source,
            source, totals, cl.LocalMemory(4 * kernel.items), offset=kernel.offset, options=options)
        total = (int(totals[SUMS].sum()) + int(totals.view(np.float32)[REAL_SUM])) % 2**32
        for name, got, wanted in zip(("out", "to", "totals"), (out, to, total), expected):
            np.testing.assert_array_equal(got, wanted, f"{name}, in groups of {kernel.local_size}\n{kernel.source}")

    def test_results_match_the_model(self):
        for seed in range(FIRST_SEED, FIRST_SEED + COUNT):
            with self.subTest(seed=seed):
                kernel = RandomKernel(seed, may_return_early=not os.environ.get("RVX_CHECK"))
                numbers = np.random.default_rng(seed)
                code = bitcode_of(kernel.source) if kernel.is_foreign else kernel.source
                options = numbers.choice(["", "-g", "-cl-opt-disable"], p=[0.6, 0.3, 0.1])
                for _ in range(4):
                    self.check(kernel, code, options, numbers)


class WrongDeclarations(rvx_testing.TestCase):
    NAMES = ["get_local_id", "work_group_barrier", "work_group_broadcast", "work_group_reduce_add", "sub_group_shuffle",
             "sub_group_ballot_bit_count", "sub_group_clustered_reduce_xor", "sub_group_reduce_mean", "sub_group_split"]
    TYPES = ["int", "uint4", "float", "float4", "global int *", "__int128"]

    def test_built_in_with_types_of_the_program_s_own_is_compiled_or_refused(self):
        folder = self.folder()
        for seed in range(FIRST_SEED, FIRST_SEED + COUNT):
            choices = random.Random(seed)
            name, (result, *parameters) = choices.choice(self.NAMES), choices.choices(self.TYPES, k=choices.randint(1, 4))
            arguments = ", ".join(f"*({type_name} global *)memory" for type_name in parameters)
            source = f"""{result} own({", ".join(parameters) or "void"}) __asm__("{name}");
                kernel void test(global void *memory) {{ *({result} global *)memory = own({arguments}); }}"""
            with self.subTest(source):
                (folder / "test.cl").write_text(source)
                outcome = rvx_testing.run([COMPILER, folder / "test.cl", "test", folder, "--local", "8"])
                self.assertIn(outcome.returncode, (0, 1))
                if outcome.returncode:
                    self.assertIn(name, outcome.stderr)
                    self.assertNotIn("internal error", outcome.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
