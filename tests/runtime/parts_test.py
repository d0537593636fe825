"""Devices that have a `cpu`, and `--set`."""

import json
import re
import sys
import unittest

from rvx_testing import BUILD, RVX, WORKLOADS, TestCase, python_command, run

PRESETS = ["rva23", "sifive-x280", "spacemit-x60"]

QUERIES = """
device = cl.get_platforms()[0].get_devices()[0]
print([device.max_clock_frequency, device.global_mem_cache_type, device.global_mem_cache_size,
       device.global_mem_cacheline_size, device.max_compute_units])
"""


class WithNewQemu(TestCase):
    def setUp(self):
        if "too old for the extension" in run([RVX, "info", "--device", "rva23"]).stderr:
            self.skipTest("these presets need QEMU 10")


class Parts(WithNewQemu):
    def test_the_presets_run_a_kernel(self):
        for preset in PRESETS:
            self.succeed([RVX, "run", "--device", preset, "--", BUILD / "examples/vecadd"])

    def test_opencl_reports_what_the_description_states(self):
        def answers(*options):
            return json.loads(self.succeed([RVX, "run", *options, "--", *python_command(QUERIES)]).stdout)

        none, read_write = 0, 2
        self.assertEqual(answers("--device", "spacemit-x60"), [1600, read_write, 512 << 10, 64, 8])
        self.assertEqual(answers("--set", "clock=2.5 GHz", "--set", "l2.size=64K", "--set", "l2.line=128",
                                 "--set", "clusters=1", "--set", "cores=16"), [2500, read_write, 64 << 10, 128, 16])
        self.assertEqual(answers()[:4], [10, none, 0, 64])

    def test_settings_reach_the_device_and_add_up(self):
        shown = self.succeed([RVX, "run", "--set", "vlen=128", "--set", "l1.size=8K", "--",
                              RVX, "info", "--device", "spacemit-x60", "--set", "VLEN=512"]).stdout
        self.assertRegex(shown, r"VLEN +512\n")
        self.assertRegex(shown, r"L1 cache +8 KiB")

    def test_the_compiler_tunes_for_the_cpu(self):
        source = self.folder() / "k.cl"
        source.write_text("kernel void k(global int *p) { p[get_global_id(0)] *= 3; }")

        def tuning(*options):
            self.succeed([RVX, "compile", source, "--emit", "all", "-o", source.parent / "out", *options])
            [bitcode] = source.parent.glob("out/**/parallel.bc")
            return set(re.findall(r'"tune-cpu"="(.*?)"', self.succeed(["llvm-dis-22", bitcode, "-o", "-"]).stdout))

        self.assertEqual(tuning(), set())
        self.assertEqual(tuning("--set", "cpu=SiFive-X280"), {"sifive-x280"})  # and not the code that is in the cache

    def test_a_wrong_setting_stops_every_subcommand(self):
        marker = self.folder() / "ran"
        program = ["--", "touch", marker]
        for name, *rest in (["run", *program], ["prof", *program], ["debug", *program], ["export", *program], ["info"],
                            ["compile", "k.cl"], ["serve"]):
            result = run([RVX, name, "--set", "vlen=300", *rest], timeout=60)
            self.assertEqual(result.returncode, 1, name)
            self.assertRegex(result.stderr, r"^rvx: --set 'vlen=300' on rv64gcv.toml: .*; write 128")
        self.assertFalse(marker.exists())
        for options in (["--set", ""], ["--set", "vlen=512\ncores=2"], ["--set", "vlen=512", "--remote", "127.0.0.1"]):
            self.assertEqual(run([RVX, "run", *options, *program]).returncode, 2, options)


class Workloads(WithNewQemu):
    def test_the_workloads_give_right_results(self):
        for preset in PRESETS:
            with self.subTest(preset):
                result = self.succeed([RVX, "run", "--device", preset, "--",
                                       sys.executable, "-B", WORKLOADS, "--repeats", "0"])
                self.assertIn("14 passed, 0 failed", result.stdout)


if __name__ == "__main__":
    unittest.main()
