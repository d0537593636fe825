"""Follows docs/tutorial.md: saves its listings, runs its commands, and compares what they print with the page."""

import os
import re
import unittest

import rvx_testing
from rvx_testing import ROOT, RVX


def pattern_for(shown):
    """In the page, "…" stands for any text. Figures may differ, except in a result."""
    pattern = ""
    for line in shown.splitlines():
        if line == "…":
            pattern += r"(?:.*\n)*"
        elif line.startswith("result:"):
            pattern += re.escape(line) + r"\n"
        else:
            for piece in re.split(r"(…|\s+|0x[0-9a-f]+|\d+(?:\.\d+)?)", line):
                pattern += (".*" if piece == "…" else r"[ \t]+" if piece.isspace() else
                            r"\d[\da-fx.]*" if piece[:1].isdigit() else re.escape(piece))
            pattern += r"\n"
    return rf"\A{pattern}\Z"


class TutorialTest(rvx_testing.TestCase):
    def test_every_command_prints_what_the_page_shows(self):
        folder, page = self.folder(), (ROOT / "docs/tutorial.md").read_text()
        commands_run = 0
        for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
            if language == "console":
                for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                    command, _, shown = step.partition("\n")
                    result = rvx_testing.run(["sh", "-c", f'cd "$0" && exec 2>&1 && {command}', folder],
                                             PATH=f"{RVX.parent}:{os.environ['PATH']}")
                    with self.subTest(command):
                        self.assertRegex(result.stdout, pattern_for(shown))
                        self.assertEqual(result.returncode, int("the launch failed" in shown))
                    commands_run += 1
            elif language != "sh":  # that one is the set-up, which this test does in its own way
                (folder / block.split()[1]).write_text(block)
        self.assertEqual(commands_run, page.count("\n$ "))
        self.assertGreater(commands_run, 0)


if __name__ == "__main__":
    unittest.main()
