"""Which instructions the code for each device and mode may have."""

import re
import unittest

import rvx_testing

COMPILER = rvx_testing.BUILD / "libexec/pocl-rvx/rvx-compiler"
WORKLOADS = rvx_testing.WORKLOADS.with_name("kernels.cl")


class Targets(rvx_testing.TestCase):
    def instructions(self, kernel, *options, source=WORKLOADS):
        folder = self.folder()
        self.succeed([COMPILER, source, kernel, folder, "--local", "64", *options])
        listing = self.succeed(["llvm-objdump-19", "-d", "-M", "no-aliases", folder / "kernel.so"]).stdout
        return set(re.findall(r"^ *[0-9a-f]+: [0-9a-f ]+\t(\S+)", listing, re.MULTILINE))

    def test_loop_mode_has_vector_loads_and_stores(self):
        for vlen in ("128", "1024"):
            names = self.instructions("saxpy", "--vectorize", "loop", "--vlen", vlen)
            self.assertLessEqual({"vle32.v", "vse32.v"}, names)

    def test_off_has_no_vector_instruction_even_for_vector_types(self):
        names = self.instructions("nbody", "--vectorize", "off")
        self.assertIn("flw", names)
        self.assertFalse([name for name in names if name.startswith("v")])

    def test_device_without_compressed_instructions(self):
        self.assertTrue([name for name in self.instructions("reduce") if name.startswith("c.")])
        names = self.instructions("reduce", "--isa", "rv64imafv", "--abi", "lp64f")
        self.assertFalse([name for name in names if name.startswith("c.")])

    def test_device_without_doubles(self):
        options = "--isa", "rv64imafc_zve32f", "--abi", "lp64f", "--vlen", "128"
        names = self.instructions("black_scholes", *options)
        self.assertIn("vfadd.vv", names)
        self.assertFalse([name for name in names if name.endswith(".d") or "64" in name])
        source = self.folder() / "double.cl"
        source.write_text("kernel void third(global double *p) { *p /= 3; }")
        result = rvx_testing.run([COMPILER, source, "third", self.folder(), *options])
        self.assertEqual(result.returncode, 1)
        self.assertIn("double", result.stderr)

    def test_debug_code_describes_variables_and_ids(self):
        folder = self.folder()
        self.succeed([COMPILER, WORKLOADS, "gemm_tiled", folder, "--local", "16,16", "--debug", "--options", "-g"])
        dwarf = self.succeed(["llvm-dwarfdump-19", folder / "kernel.so"]).stdout
        located = set(re.findall(r'DW_AT_location.*\n.*DW_AT_name\s*\("(\w+)"\)', dwarf))
        self.assertLessEqual({"n", "sum", "t", "tile_a", "global_id", "local_id", "group_id"}, located)


if __name__ == "__main__":
    unittest.main()
