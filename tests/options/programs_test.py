"""Every way into pocl-rvx refuses a wrong option with one line, and RVX_LOG decides what else is said."""

import re
import unittest

import rvx_testing
from rvx_testing import RVX, run

BANANA = "RVX_COMPILE_TIMEOUT is 'banana'; it must be a whole number"


class OptionsTest(rvx_testing.TestCase):
    def test_every_subcommand_refuses_a_wrong_value(self):
        program = ["--", "true"]
        arguments = {"compile": ["absent.cl"], "debug": program, "export": program, "info": [], "prof": program,
                     "run": program, "serve": []}
        listed = self.succeed([RVX, "--help"], RVX_COMPILE_TIMEOUT="banana").stdout.split("Subcommands:")[1]
        self.assertEqual(set(re.findall(r"^  (\w+)  ", listed, re.MULTILINE)), set(arguments))
        for subcommand, rest in arguments.items():
            result = run([RVX, subcommand, *rest], timeout=60, RVX_COMPILE_TIMEOUT="banana")
            self.assertEqual((result.returncode, result.stdout, result.stderr), (1, "", f"rvx: {BANANA}\n"))

    def test_the_log_tells_of_the_compiler_only_when_asked(self):
        folder = self.folder()
        (folder / "k.cl").write_text("kernel void k(global int *p) { *p = 1; }")

        def log(level):
            return self.succeed([RVX, "compile", folder / "k.cl", "-o", folder / "k.bin"], RVX_LOG=level,
                                POCL_CACHE_DIR=str(folder)).stderr

        first = log("debug")
        self.assertIn("pocl-rvx: debug: not in the cache: ", first)
        self.assertIn("pocl-rvx: info: started the compiler", first)
        self.assertRegex(log(" DEBUG "), r"\Apocl-rvx: debug: found in the cache: .*\n\Z")
        self.assertEqual(log("info"), "")


if __name__ == "__main__":
    unittest.main()
