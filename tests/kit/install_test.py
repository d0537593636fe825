"""`cmake --install` and the Debian package."""

import os
import re
import unittest

from installed import InstalledTestCase
from rvx_testing import BUILD

KMD_USER = '''#include <rvx/kmd.h>
#include <stdio.h>
int main(void) {
  rvxDevice device;
  char name[64];
  return rvxGetDevice(&device, 0) || rvxDeviceGetName(name, sizeof name, device) || puts(name) < 0;
}'''

CMAKE_PROJECT = '''cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(pocl-rvx 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user rvx::kmd)'''


def run_time_files(root):
    files = [*root.glob("lib/*.so*")]
    for folder in ["bin", "lib/pocl-rvx", "libexec", "share/pocl-rvx"]:
        files += [os.path.join(parent, name) for parent, _, names in os.walk(root / folder, followlinks=True)
                  for name in names]
    return {os.path.relpath(file, root) for file in files}


class Install(InstalledTestCase):
    def test_an_installation_is_complete_and_can_be_moved(self):
        prefix = self.home / "first place"
        self.succeed(["cmake", "--install", BUILD, "--prefix", prefix])
        self.assertEqual(run_time_files(BUILD) - run_time_files(prefix), set())
        self.assert_plain_programs_work(prefix / "etc/OpenCL/vendors")

        prefix = prefix.rename(self.home / "second place")
        rvx = prefix / "bin/rvx"
        self.assertIn("vecadd: ok", self.as_user([rvx, "run", "--", self.vecadd]))
        self.as_user([rvx, "export", "--", self.vecadd])
        self.assertIn("PASS", self.as_user(["rvx-export/run.sh"]))

        (self.home / "user.c").write_text(KMD_USER)
        (self.home / "CMakeLists.txt").write_text(CMAKE_PROJECT)
        self.as_user(["cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}"], CC="clang-22")
        self.as_user(["cmake", "--build", "build"])
        self.assertIn("rv64gcv", self.as_user(["build/user"]))
        self.as_user(["sh", "-c", 'eval "clang-22 user.c $(pkg-config --cflags --libs pocl-rvx)"'],
                     PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"))
        self.assertIn("rv64gcv", self.as_user(["./a.out"]))

    def test_the_package(self):
        self.succeed(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.home / "out"])
        [package] = (self.home / "out").glob("pocl-rvx_*.deb")
        depends = set(re.findall(r"(?:^|[,|] )([^ ,\n]+)", self.succeed(["dpkg-deb", "-f", package, "Depends"]).stdout))
        self.assertLessEqual({"libllvm22", "libclang-cpp22", "libhwloc15", "ocl-icd-libopencl1", "qemu-system-misc"},
                             depends)
        self.assertNotIn("pocl-rvx", depends)
        self.assert_package_works(package)
        self.assert_package_installs(package)


if __name__ == "__main__":
    unittest.main()
