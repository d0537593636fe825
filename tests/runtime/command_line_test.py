"""`rvx run`, `rvx info` and `rvx prof`."""

import json
import re
import shutil
import signal
import sys
import unittest

from rvx_testing import BUILD, ROOT, RVX, TestCase, python_command, run

TWO_KERNELS = """
queue = open_queue()
program = build(queue, '''kernel void light(global int *p) { p[get_global_id(0)] += 1; }
kernel void heavy(global int *p, int n) {
  int x = p[get_global_id(0)];
  for (int i = 0; i < n; ++i) x = x * x + (x >> 3) + i;
  p[get_global_id(0)] = x;
}''')
buffer = upload(queue, np.zeros(4096, np.int32))
for _ in range(3):
    program.light(queue, (4096,), None, buffer).wait()
program.heavy(queue, (4096,), None, buffer, np.int32(200))
download(queue, buffer)
os._exit(7)
"""


class CommandLine(TestCase):
    def test_every_subcommand_has_help_with_an_example(self):
        listing = self.succeed([RVX, "--help"]).stdout.split("Subcommands:")[1].split("Example:")[0]
        names = re.findall(r"^  (\w+)", listing, re.MULTILINE)
        self.assertLessEqual({"run", "prof", "info", "compile"}, set(names))
        for name in names:
            self.assertRegex(self.succeed([RVX, name, "--help"]).stdout, rf"Example:\s+rvx {name}")

    def test_exit_statuses(self):
        for arguments, status in ((["run", "--", "sh", "-c", "exit 9"], 9), (["prof", "--", "sh", "-c", "exit 9"], 9),
                                  (["prof", "--", "sh", "-c", "kill $$"], 128 + signal.SIGTERM),
                                  (["run", "--", "/no/such"], 127), (["prof", "--", "/no/such"], 127), (["run"], 2),
                                  (["run", "--"], 2), (["nonsense"], 2), ([], 2), (["info", "--device", "none"], 1),
                                  (["prof", "--json", "/no/such/folder/x", "--", "true"], 1)):
            self.assertEqual(run([RVX, *arguments]).returncode, status, arguments)

    def test_arguments_reach_the_program_unchanged(self):
        words = ["--help", "a b", "", "[x,y]", "--", "$HOME;'\"", "++", "run"]
        result = self.succeed([RVX, "run", "--", sys.executable, "-c", "import sys; print(sys.argv[1:])", *words])
        self.assertEqual(result.stdout.strip(), str(words))

    def test_run_hides_other_platforms(self):
        listing = self.succeed([RVX, "run", "--", "clinfo", "--list"], OCL_ICD_VENDORS="/etc/OpenCL/vendors").stdout
        self.assertEqual(listing.count("Platform #"), 1)
        self.assertIn("rvx", listing)

    def test_info_shows_the_device_in_effect(self):
        output = self.succeed([RVX, "info"], RVX_DEVICE=str(ROOT / "tests/runtime/simplest.toml")).stdout
        for row in ("device 0: simplest", "VLEN +128", "global memory +512 MiB", "paging +no", "SVM +no"):
            self.assertRegex(output, row)

    def test_prof_counts_each_kernel_and_finds_its_hottest_line(self):
        costs, trace = self.folder() / "costs.json", self.folder() / "trace.json"
        result = run([RVX, "prof", "--json", costs, "--trace", trace, "--", *python_command(TWO_KERNELS)])
        self.assertEqual(result.returncode, 7, result.stderr)
        self.assertRegex(result.stderr, r"heavy +1 +\d+ +\d+.*\nlight +3 ")
        profile = json.loads(costs.read_text())
        self.assertEqual(profile["version"], 2)
        heavy, light = profile["kernels"]
        self.assertEqual((light["name"], light["launches"]), ("light", 3))
        for key in ("bytes_loaded", "bytes_stored"):
            self.assertTrue(3 * 16384 <= light[key] < 4 * 16384, light)
        self.assertGreater(heavy["slots"], 4096 * 200 // 8)
        self.assertGreaterEqual(heavy["slots"], heavy["instructions"])
        self.assertEqual(heavy["lines"][0]["line"], 4)
        self.assertLessEqual(sum(line["slots"] for line in light["lines"]), light["slots"])

        events = json.loads(trace.read_text())["traceEvents"]
        tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
        spans = {(re.sub(r"[\d:,]", "", tracks[event["tid"]]).split()[0], event["name"])
                 for event in events if event["ph"] == "X"}
        self.assertLessEqual({("queue", "heavy"), ("hart", "heavy"), ("queue", "read 16384 bytes")}, spans)

    def test_prof_says_when_qemu_cannot_count(self):
        qemu = shutil.which("qemu-system-riscv64")
        too_old = int(re.search(r"version (\d+)", self.succeed([qemu, "--version"]).stdout)[1]) < 9
        result = self.succeed([RVX, "prof", "--", BUILD / "examples/vecadd"], RVX_QEMU=qemu)
        self.assertRegex(result.stderr, r"vecadd +1 ")
        self.assertEqual("costs were not counted" in result.stderr, too_old)


if __name__ == "__main__":
    unittest.main()
