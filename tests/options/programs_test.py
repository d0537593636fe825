"""Every way into pocl-rvx refuses a wrong option with one line, and RVX_LOG decides what else is said."""

import re
import unittest

import rvx_testing
from rvx_testing import BUILD, RVX, run

BANANA = "RVX_COMPILE_TIMEOUT is 'banana'; it must be a whole number"


class OptionsTest(rvx_testing.TestCase):
    def test_every_subcommand_refuses_a_wrong_value(self):
        program = ["--", "true"]
        arguments = {"compile": ["absent.cl"], "debug": program, "diff": ["a.json", "b.json"],
                     "export": program, "info": [], "prof": program, "run": program, "serve": []}
        listed = self.succeed([RVX, "--help"], RVX_COMPILE_TIMEOUT="banana").stdout.split("Subcommands:")[1]
        self.assertEqual(set(re.findall(r"^  (\w+)  ", listed, re.MULTILINE)), set(arguments))
        for subcommand, rest in arguments.items():
            result = run([RVX, subcommand, *rest], timeout=60, RVX_COMPILE_TIMEOUT="banana")
            self.assertEqual((result.returncode, result.stdout, result.stderr), (1, "", f"rvx: {BANANA}\n"))

    def test_an_opencl_program_finds_no_device(self):
        result = run(["clinfo", "--list"], RVX_COMPILE_TIMEOUT="banana")
        self.assertNotIn("Device #", result.stdout)
        self.assertEqual(result.stderr, f"pocl-rvx: no device: {BANANA}\n")

    def test_a_program_may_set_options_before_it_starts_the_device(self):
        result = self.python("""
            os.environ.update(RVX_LOG=" Info ", RVX_FUSION="OFF ", RVX_COMPILE_TIMEOUT=" 60")
            assert_works(open_queue())
            """, RVX_COMPILE_TIMEOUT="banana")
        self.assertRegex(result.stderr, r"\A(pocl-rvx: info: .*\n)+\Z")

    def test_the_kmd_refuses_a_wrong_value_until_it_is_corrected(self):
        result = self.python(f"""
            import ctypes
            kmd, device = ctypes.CDLL({str(BUILD / "lib/librvx-kmd.so")!r}), ctypes.c_void_p()
            kmd.rvxGetLastError.restype = ctypes.c_char_p
            assert kmd.rvxGetDevice(ctypes.byref(device), 0) != 0
            print(kmd.rvxGetLastError().decode())
            os.environ["RVX_COMPILE_TIMEOUT"] = "60"
            assert kmd.rvxGetDevice(ctypes.byref(device), 0) == 0 and device
            """, RVX_COMPILE_TIMEOUT="banana")
        self.assertEqual((result.stdout, result.stderr), (BANANA + "\n", ""))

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
