"""Random kernels compile in every mode, with LLVM's verifier run after each pass. Usage: test_valid_ir.py SEEDS

No device and no OpenCL library takes part, so this also serves to run the compiler under the sanitizers.
"""

import subprocess
import sys
import unittest
from pathlib import Path

import rvx_testing

TESTS = Path(__file__).resolve().parent.parent
SEEDS = range(int(sys.argv.pop(1)))
MODES = [[], [], ["--vectorize", "loop"], ["--check"], [], ["--debug"]]


def generated(folder, code):
    """A local size and a source. The generators have modules of the same names, so each gets a process."""
    output = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=TESTS / folder, text=True)
    size, source = output.split("\n", 1)
    return size.replace(" ", ","), source


class ValidIr(rvx_testing.TestCase):
    def compiles(self, seed, local_size, source):
        file = self.folder() / "random.cl"
        file.write_text(source)
        result = self.succeed([rvx_testing.BUILD / "bin/rvx", "compile", file, "--options=-w -DOURS -cl-std=CL3.0",
                               "--local-size", local_size, *MODES[seed % len(MODES)], "--remarks", "--emit", "so",
                               "-o", file.with_suffix(".so")], RVX_VERIFY_IR="1", POCL_KERNEL_CACHE="0")
        # A kernel whose vector code fails is built as scalar code, so only its remark shows the fault.
        self.assertNotIn("internal error", result.stdout + result.stderr)

    def test_kernels_for_the_vectoriser(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.compiles(seed, *generated("differential", f"import generator; case = generator.generate({seed}); "
                                               "print(*case.local_size); print(generator.PRELUDE + case.source)"))

    def test_kernels_with_barriers_and_collectives(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.compiles(seed, *generated("workgroup", f"import random_kernels as r; k = r.RandomKernel({seed}); "
                                               "print(*k.local_size); print(k.source)"))


if __name__ == "__main__":
    unittest.main()
