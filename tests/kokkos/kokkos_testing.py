"""Builds Kokkos programs as a user does. The environment variable Kokkos_ROOT picks a Kokkos other than Debian's."""

import json
import os
from pathlib import Path

from rvx_testing import BUILD, RVX, TestCase

HERE = Path(__file__).parent


class KokkosTestCase(TestCase):
    def configure(self, source, *options):
        folder = self.folder()
        self.succeed(["cmake", "-G", "Ninja", "-S", source, "-B", folder, f"-DCMAKE_CXX_COMPILER={BUILD}/bin/rvx-c++",
                      *options])
        return folder

    def build(self, folder, target="all"):
        self.succeed(["cmake", "--build", folder, "--target", target, "--parallel", "2"])
        return folder

    def build_project(self, source, *options):
        return self.build(self.configure(source, *options))

    def configure_programs(self):
        debian = [] if "Kokkos_ROOT" in os.environ else [f"-DKokkos_DIR={BUILD}/share/pocl-rvx/c++/cmake"]
        return self.configure(HERE / "programs", *debian)

    def build_program(self, name):
        return self.build(self.configure_programs(), name) / name

    def profile(self, command, **environment):
        """The kernels that `rvx prof` saw, by name."""
        output = self.folder() / "profile.json"
        self.succeed([RVX, "prof", "--json", output, "--", *command], **environment)
        return {kernel["name"]: kernel for kernel in json.loads(output.read_text())["kernels"]}
