"""Which of a machine's apt sources scripts/lib/apt.sh downloads from. Every source here is a folder of the test's own."""
import hashlib
import shutil
import tempfile
import unittest
from pathlib import Path

from rvx_testing import ROOT, TestCase, run


@unittest.skipUnless(shutil.which("apt-get"), "this is not Debian")
class Mirrors(TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))  # apt takes no spaces in a source
        for folder in ["lists/partial", "cache", "state"]:
            (self.root / folder).mkdir(parents=True)
        self.sources = self.root / "sources.list"
        self.sources.touch()
        (self.root / "apt.conf").write_text(
            f'Dir::Etc::SourceList "{self.sources}"; Dir::Etc::SourceParts "/dev/null"; Dir::Etc::Parts "/dev/null";\n'
            f'Dir::State::Lists "{self.root}/lists"; Dir::Cache "{self.root}/cache";\n'
            'APT::Sandbox::User "root";\n')

    def add_source(self, name, suite, origin, label):
        folder = self.root / name / "dists" / suite
        index = "main/binary-all/Packages"
        (folder / index).parent.mkdir(parents=True)
        (folder / index).write_text(text := "Package: p\nVersion: 1\nArchitecture: all\n")
        (folder / "Release").write_text(
            f"Origin: {origin}\nLabel: {label}\nSuite: {suite}\nDate: Sat, 01 Jan 2000 00:00:00 UTC\nComponents: main\n"
            f"Architectures: all\nSHA256:\n {hashlib.sha256(text.encode()).hexdigest()} {len(text)} {index}\n")
        with self.sources.open("a") as sources:
            print(f'deb [trusted=yes arch=all] file:{self.root / name} {suite} main', file=sources)

    def call(self, *words):
        return run(["bash", "-c", 'source "$0" && "$@"', ROOT / "scripts/lib/apt.sh", *words],
                   APT_CONFIG=str(self.root / "apt.conf"))

    def test_only_debians_main_archive_is_a_candidate(self):
        self.add_source("browser", "stable", "A vendor", "A vendor")
        self.add_source("database", "trixie", "Another", "Debian")
        self.add_source("security", "trixie-security", "Debian", "Debian-Security")
        self.add_source("mirror", "forky", "Debian", "Debian")
        self.assertEqual(self.call("apt-get", "update").returncode, 0)
        self.assertEqual(self.call("debian_mirrors").stdout, f"file:{self.root}/mirror/\n")

    def test_a_source_that_only_has_debians_name_is_not_used(self):
        self.add_source("lookalike", "trixie", "Debian", "Debian")
        result = self.call("open_suite", self.root / "state", "deb", "trixie")  # with no lists yet
        self.assertEqual(result.returncode, 1)
        self.assertIn("is not signed", result.stderr)
        self.assertFalse((self.root / "state/sources.list").exists())


if __name__ == "__main__":
    unittest.main()
