"""What the docs promise a KMD user who has only an installation: examples/backend, and the example of docs/kmd.md."""
import json
import re
import shutil
import sys
import unittest

from rvx_testing import BUILD, ROOT

sys.path.append(str(ROOT / "tests/kit"))
from installed import InstalledTestCase  # noqa: E402

COMPILER = sys.argv.pop(1)


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


class Installation(InstalledTestCase):
    def setUp(self):
        super().setUp()
        prefix = self.home / "prefix"
        self.succeed(["cmake", "--install", BUILD, "--prefix", prefix])
        (prefix / "bin/cc").symlink_to(COMPILER)
        # Relative, because a shell splits pkg-config's output at the space in the home folder's name.
        self.environment = dict(PATH=f"{prefix}/bin:/usr/bin:/bin", CMAKE_PREFIX_PATH=str(prefix),
                                PKG_CONFIG_PATH="prefix/lib/pkgconfig", RVX_QEMU_STRICT="1")

    def shell(self, script, **environment):
        return self.as_user(["sh", "-e", "-c", "exec 2>&1\n" + script], **self.environment, **environment)

    def test_the_example_backend(self):
        shutil.copytree(ROOT / "examples/backend", self.home, dirs_exist_ok=True)
        [commands] = blocks(self.home / "README.md", "sh")
        output = self.shell(commands, GTEST_OUTPUT="json:suite.json")
        self.assertRegex(output, r"backend +dma-card\n(.*\n)*  host mapping +no\n  SVM +no\n")

        results = {f"{group['name']}.{test['name']}": test["result"]
                   for group in json.loads((self.home / "suite.json").read_text())["testsuites"]
                   for test in group["testsuite"]}
        self.assertEqual(results["Memory.IsSharedUntilItsOwnerFreesIt"], "SKIPPED")
        self.assertEqual(results["Faults.MirrorReachesOnlyItsOwnMemory"], "SKIPPED")
        self.assertEqual(results["Recovery.IsTriedAgainAfterAFailedRestart"], "SKIPPED")
        self.assertEqual(results["Faults.OutsideABuffer"], "COMPLETED")
        self.assertGreater(list(results.values()).count("COMPLETED"), 40)

        output = self.shell("rvx run --device device.toml -- ./vecadd")
        self.assertIn("vecadd: ok", output)
        self.assertRegex(output, r"dma-card: [1-9]\d* launches, [1-9]\d* transfers")

    def test_the_example_of_the_kmd_page(self):
        page = ROOT / "docs/kmd.md"
        (self.home / "scale.cl").write_text(blocks(page, "opencl")[0])
        (self.home / "launch.c").write_text(blocks(page, "c")[0])
        output = self.shell(blocks(page, "sh")[0])
        self.assertEqual(output, "2.5 5 640\n")


if __name__ == "__main__":
    unittest.main()
