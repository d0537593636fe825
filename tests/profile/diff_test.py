"""`rvx diff`, on real profiles and on edited copies of them."""

import copy
import json
import re
import unittest
from pathlib import Path

from profiling import TestCase
from rvx_testing import RVX, run

HERE = Path(__file__).parent
VERSION_1 = HERE / "version_1.json"


class Diff(TestCase):
    stored = None

    def sample(self):
        if Diff.stored is None:
            Diff.stored = self.profile((HERE / "sample_program.py").read_text()).stored
        profile = copy.deepcopy(Diff.stored)
        return profile, {(kernel["name"], kernel["number"]): kernel for kernel in profile["kernels"]}

    def save(self, content):
        file = self.folder() / "profile.json"
        file.write_text(content if isinstance(content, str) else json.dumps(content))
        return file

    def diff(self, before, after, *flags):
        """The finished command, with the cells of its table by kernel."""
        result = run([RVX, "diff", *flags, *(side if isinstance(side, Path) else self.save(side)
                                             for side in (before, after))])
        cells = (re.split(r"  +", line) for line in result.stdout.splitlines())
        result.rows = {row[0]: row[1:] for row in cells}
        return result

    def test_a_regression_fails_only_past_the_threshold(self):
        (before, old), (after, new) = self.sample(), self.sample()
        for kernel in (*old.values(), *new.values()):
            kernel["cycles"] = 1000
        new["update", 2]["cycles"] = 1070
        result = self.diff(before, after)
        self.assertEqual(result.returncode, 0)
        self.assertEqual(result.rows["update #2"][:4], ["1", "1000", "1070", "+7.0%"])
        self.assertEqual(result.rows["update #1"][:4], ["1", "1000", "1000", "0.0%"])
        self.assertEqual(result.rows["total"], ["3", "3000", "3070", "+2.3%"])
        self.assertIn("timing model", result.stdout)
        for threshold, failing in (("7", []), (" 6.9 % ", ["update #2"]), ("0", ["update #2", "total"])):
            result = self.diff(before, after, "--threshold", threshold)
            self.assertEqual(re.findall(r"regression: (.*): cycles up", result.stderr), failing)
            self.assertEqual(result.returncode, int(bool(failing)))
        self.assertEqual(self.diff(after, before, "--threshold", "0").returncode, 0)
        self.assertEqual(self.diff(before, after, "--threshold", "0", "--by", "Compute-Cycles").returncode, 0)

    def test_a_kernel_of_one_side_counts_in_the_total(self):
        (before, old), (after, new) = self.sample(), self.sample()
        new["clear", 1] |= {"name": "wipe", "cycles": 10 * old["clear", 1]["cycles"]}
        result = self.diff(before, after, "--threshold", "5")
        self.assertEqual(result.rows["clear"][1:4], [str(old["clear", 1]["cycles"]), "-", "only in A"])
        self.assertEqual(result.rows["wipe"][1:4], ["-", str(new["clear", 1]["cycles"]), "only in B"])
        self.assertEqual((result.returncode, re.findall(r"regression: (\w+)", result.stderr)), (1, ["total"]))

    def test_namesakes_pair_by_their_code_and_then_by_their_order(self):
        (before, _), (after, new) = self.sample(), self.sample()
        new["update", 1] |= {"number": 2, "id": "edited"}
        new["update", 2]["number"] = 1
        rows = self.diff(before, after).rows
        self.assertEqual([rows[f"update #{a} -> update #{b}"][3] for a, b in ((1, 2), (2, 1))], ["0.0%", "0.0%"])

    def test_devices_with_different_clocks_compare_by_time(self):
        (before, _), (after, new) = self.sample(), self.sample()
        after["devices"][0]["clock_hz"] //= 2
        for kernel in new.values():
            kernel["modelled_nanoseconds"] *= 2
        result = self.diff(before, after, "--threshold", "99")
        self.assertEqual((result.rows["total"][3], result.rows["total"][6]), ("0.0%", "+100.0%"))
        self.assertIn("regression: total: time up by 100.0%", result.stderr)

    def test_version_1_compares_by_slots(self):
        profile, kernels = self.sample()
        result = self.diff(VERSION_1, profile)
        self.assertEqual(result.rows["kernel"][1:3], ["slots A", "slots B"])
        self.assertEqual(result.rows["update"][:3],
                         ["2", "1608", str(kernels["update", 1]["slots"] + kernels["update", 2]["slots"])])
        self.assertEqual(self.diff(profile, VERSION_1).rows["clear"][2], "578")
        from_windows = "\ufeff" + VERSION_1.read_text().replace("\n", "\r\n")
        self.assertEqual(self.diff(VERSION_1, from_windows, "--threshold", "0").rows["total"],
                         ["3", "2186", "2186", "0.0%"])
        self.assertIn("version_1.json has no cycles", self.diff(profile, VERSION_1, "--by", "cycles").stderr)

    def test_what_cannot_be_compared_is_refused_by_name(self):
        profile, _ = self.sample()
        negative, kernels = self.sample()
        kernels["clear", 1]["cycles"] = -1
        for content, message in (("", "not JSON"), (json.dumps(profile)[:-9], "not JSON"), ([], "not a profile"),
                                 ({"traceEvents": []}, "not a profile"), (profile | {"version": 3}, "has version 3"),
                                 (profile | {"kernels": [7]}, "damaged"), (negative, "`cycles`"),
                                 (profile | {"kernels": []}, "no kernel"),
                                 (profile | {"uncounted": "old QEMU"}, "not counted: old QEMU")):
            result = self.diff(profile, content)
            self.assertEqual((result.returncode, result.stdout), (1, ""), message)
            self.assertRegex(result.stderr, rf"\Arvx: .*profile.json: .*{message}.*\n\Z")
        self.assertIn("absent.json", self.diff(HERE / "absent.json", profile).stderr)
        for flag, value in (("--threshold", "-1"), ("--threshold", "nan"), ("--threshold", "5x"), ("--by", "watts")):
            self.assertEqual(self.diff(profile, profile, f"{flag}={value}").returncode, 2, value)


if __name__ == "__main__":
    unittest.main()
