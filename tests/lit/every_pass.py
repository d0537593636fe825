"""Every pass of passes.def has a name of its own, and is run by that name in some lit test."""

import os
import re
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent


def our_passes():
    listing = subprocess.check_output([Path(os.environ["RVX_BUILD_DIR"]) / "bin/rvx-opt", "--list"], text=True)
    return {line.split()[0].removesuffix("<...>") for line in listing.splitlines()}


class EveryPass(unittest.TestCase):
    def test_has_a_name_that_llvm_does_not_use(self):
        """LLVM's parser of pipelines would silently take its own pass."""
        listing = subprocess.check_output(["opt-22", "--print-passes"], text=True)
        theirs = {line.strip() for line in listing.splitlines()}
        theirs |= {name.split("<")[0] for name in theirs if not name.startswith("print<")}
        self.assertIn("sroa", theirs)
        self.assertEqual(our_passes() & theirs, set())

    def test_has_a_test(self):
        passes = our_passes()
        commands = "\n".join(line for file in HERE.rglob("*.[cl]l") for line in file.read_text().splitlines()
                             if "RUN:" in line or "DEFINE:" in line)
        self.assertGreater(len(passes), 50)
        untested = {name for name in passes if not re.search(rf"(?<![\w<-]){re.escape(name)}(?![\w-])", commands)}
        self.assertEqual(untested, set())


if __name__ == "__main__":
    unittest.main()
