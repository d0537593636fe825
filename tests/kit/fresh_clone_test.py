"""From `git clone` to an installation and a package that work once the clone is gone."""

import shutil
import unittest

from installed import InstalledTestCase
from rvx_testing import BUILD, ROOT, run


class FreshClone(InstalledTestCase):
    def test_clone_build_and_install(self):
        if not (ROOT / ".git").exists():
            self.skipTest("this copy of the source is not a git repository")
        clone, prefix = self.home / "my clone", self.home / "my prefix"
        tarballs = [f"-DRVX_POCL_TARBALL={file}" for file in BUILD.glob("pocl/*.tar.gz")]
        for command in [["git", "clone", ROOT.as_uri(), clone],
                        ["cmake", "-G", "Ninja", "-S", clone, "-B", clone / "build", "-DRVX_BUILD_TESTS=OFF", *tarballs],
                        ["cmake", "--build", clone / "build"],
                        ["cmake", "--install", clone / "build", "--prefix", prefix],
                        ["cpack", "--config", clone / "build/CPackConfig.cmake", "-B", self.home]]:
            result = run(command, timeout=7000)
            self.assertEqual(result.returncode, 0, result.stdout[-4000:] + result.stderr)
        shutil.copy(clone / "build/examples/vecadd", self.vecadd)
        shutil.rmtree(clone)
        self.assert_plain_programs_work(prefix / "etc/OpenCL/vendors")
        self.assert_package_works(*self.home.glob("pocl-rvx_*.deb"))


if __name__ == "__main__":
    unittest.main()
