"""Running an installation as its user would: with a plain environment, and without the checkout or the build."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from rvx_testing import BUILD, ROOT, TestCase

# Arguments: pairs of what to mount and where, where an empty source hides the folder; then "--" and the command.
MOUNTING = '''set -e
while [ "$1" != -- ]; do
  if [ -n "$1" ]; then mount --bind "$1" "$2"; elif [ -d "$2" ]; then mount -t tmpfs hidden "$2"; fi
  shift 2
done
shift
exec "$@"'''
NAMESPACE = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]


class InstalledTestCase(TestCase):
    def setUp(self):
        if subprocess.run([*NAMESPACE, "true"], capture_output=True).returncode != 0:
            self.skipTest("this machine allows no mount namespace, in which to hide the checkout")
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="rvx home ")))
        self.vecadd = shutil.copy(BUILD / "examples/vecadd", self.home)

    def as_user(self, command, mounts=(), **environment):
        pairs = [word for pair in [*mounts, ("", BUILD), ("", ROOT)] for word in pair]
        result = subprocess.run([*NAMESPACE, "sh", "-c", MOUNTING, "sh", *map(str, [*pairs, "--", *command])],
                                env={"PATH": "/usr/bin:/bin", "HOME": str(self.home)} | environment, cwd=self.home,
                                capture_output=True, text=True, timeout=600)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def assert_plain_programs_work(self, vendors, **environment):
        mounts = [(vendors, "/etc/OpenCL/vendors")]
        self.assertRegex(self.as_user(["clinfo"], mounts, **environment), r"Device Name +rvx")
        self.assertIn("vecadd: ok", self.as_user([self.vecadd], mounts, **environment))

    def assert_package_installs(self, package):
        """With dpkg, over layers that take its writes and go with the namespace."""
        layers = self.home / "layers"
        layers.mkdir()
        layering = """set -e
            mount -t tmpfs layers layers
            for folder in usr etc var; do
              mkdir layers/$folder layers/$folder.work
              mount -t overlay layer -o lowerdir=/$folder,upperdir=layers/$folder,workdir=layers/$folder.work /$folder
            done
            """
        if os.geteuid() != 0 or subprocess.run([*NAMESPACE, "sh", "-c", layering], cwd=self.home).returncode != 0:
            self.skipTest("dpkg needs root, and overlay mounts to keep it from changing this machine")
        output = self.as_user(["sh", "-c", layering + """
            PATH=$PATH:/usr/sbin:/sbin dpkg --install "$1"
            clinfo
            "$2"
            rvx run -- "$2"
            """, "sh", package, self.vecadd])
        self.assertRegex(output, r"Device Name +rvx")
        self.assertEqual(output.count("vecadd: ok"), 2)

    def assert_package_works(self, package):
        """Unpacks it in a folder that stands in for the root, so that nothing is installed on this machine."""
        root = self.home / "package root"
        self.succeed(["dpkg-deb", "--extract", package, root])
        self.assert_plain_programs_work(root / "etc/OpenCL/vendors", LD_LIBRARY_PATH=str(root / "usr/lib"))
        self.assertIn("vecadd: ok", self.as_user([root / "usr/bin/rvx", "run", "--", self.vecadd]))
