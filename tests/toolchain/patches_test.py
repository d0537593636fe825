"""PoCL's patches keep the rules of toolchain/patches/README.md, and toolchain/edit-patches loses nothing of them."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TOOLCHAIN = Path(__file__).resolve().parents[2] / "toolchain"
TARBALL = os.environ["RVX_POCL_TARBALL"]


def read_patches(toolchain):
    folder = toolchain / "patches"
    return {str(file.relative_to(folder)): file.read_text() for file in sorted(folder.glob("*/*.patch"))}


def opening(text):
    return re.split(r"^--- ", text, maxsplit=1, flags=re.MULTILINE)[0]


class Patches(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="pocl patches ")))
        self.patches = read_patches(TOOLCHAIN)
        self.upstream = {name: text for name, text in self.patches.items() if name.startswith("upstream/")}
        self.assertTrue(self.upstream)

    def run_command(self, *command, status=0):
        result = subprocess.run(command, cwd=self.scratch, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, f"{command}\n{result.stdout}{result.stderr}")
        return result

    def test_each_is_in_a_folder_that_the_build_applies(self):
        self.assertEqual({name.split("/")[0] for name in self.patches}, {"upstream", "hooks", "remote"})

    def test_each_opens_with_a_subject_and_a_reason(self):
        for name, text in self.patches.items():
            with self.subTest(name):
                self.assertRegex(opening(text), r"\A\S.{9,79}\n\n(.+\n)+\n")

    def test_upstream_fixes_do_not_mention_rvx(self):
        self.assertEqual([name for name, text in self.upstream.items() if "rvx" in text.lower()], [])

    def test_upstream_fixes_apply_alone(self):
        self.run_command("tar", "--extract", "--strip-components=1", "--file", TARBALL)
        for name in self.upstream:
            self.run_command("patch", "--strip=1", "--batch", "--forward", "--fuzz=0", "--input",
                             TOOLCHAIN / "patches" / name)

    def test_a_commit_becomes_a_patch_and_the_others_survive(self):
        copy = shutil.copytree(TOOLCHAIN, self.scratch / "toolchain")
        script = copy / "edit-patches"
        git = ["git", "-C", "pocl", "-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "gc.auto=0"]
        self.run_command(script, "open", "pocl", TARBALL)
        (self.scratch / "pocl/NOTE").write_text("text\n")
        self.run_command(*git, "add", "NOTE")
        self.assertIn("not committed", self.run_command(script, "save", "pocl", status=1).stderr)

        reason = "Add a note\n\nIt was missing.\n\n"
        self.run_command(*git, "commit", "--message", reason)
        self.assertIn("needs one line", self.run_command(script, "save", "pocl", status=1).stderr)
        self.run_command(*git, "commit", "--amend", "--message", reason + "Patch: hooks/99-note.patch")
        self.assertIn("another order", self.run_command(script, "save", "pocl", status=1).stderr)
        self.assertEqual(read_patches(copy), self.patches)

        self.run_command(*git, "commit", "--amend", "--message", reason + "Patch: remote/99-note.patch")
        self.run_command(script, "save", "pocl")
        saved = read_patches(copy)
        self.assertEqual(saved.pop("remote/99-note.patch"), reason + "--- /dev/null\n+++ b/NOTE\n@@ -0,0 +1 @@\n+text\n")
        self.assertEqual({name: opening(text) for name, text in saved.items()},
                         {name: opening(text) for name, text in self.patches.items()})
        self.run_command(script, "open", "again", TARBALL)
        self.run_command("diff", "--recursive", "--no-dereference", "--exclude=.git", "pocl", "again")


if __name__ == "__main__":
    unittest.main()
