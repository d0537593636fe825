"""`rvx prof --html`, without a browser: users' text stays text, and the page refers to nothing outside it."""

import html.parser
import re
import unittest
from collections import defaultdict

from profiling import MARKUP, MARKUP_PROGRAM, TestCase
from rvx_testing import RVX

# None of these can load anything, but for a link, and a script with the attribute `src`.
TAGS = set("html head meta title style body header h1 h2 p code section figure figcaption svg path text a circle div "
           "table thead tr th td i b span details summary dl dt dd script".split())
ATTRIBUTES = set("lang charset http-equiv content name class id open href style tabindex colspan data-line viewbox "
                 "aria-label d x y cx cy r transform text-anchor".split())


class Page(html.parser.HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.elements, self.texts = [], defaultdict(list)
        self.feed(file.read_text())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.elements:
            self.texts[self.elements[-1][0]].append(data)


class PageTest(TestCase):
    def assert_self_contained(self, page):
        ids = {f"#{attributes['id']}" for _, attributes in page.elements if "id" in attributes}
        for tag, attributes in page.elements:
            self.assertIn(tag, TAGS)
            self.assertLessEqual(set(attributes), ATTRIBUTES)
            if "href" in attributes:
                self.assertIn(attributes["href"], ids)
            if "style" in attributes:
                self.assertRegex(attributes["style"], r"\A[a-z-]+:[\d.]+\Z")
        self.assertEqual([tag for tag, _ in page.elements].count("script"), 1)
        self.assertNotRegex("".join(page.texts["style"] + page.texts["script"]), r"url\(|import|fetch|://")
        self.assertTrue(any("default-src 'none'" in attributes.get("content", "") for _, attributes in page.elements))

    def test_markup_in_names_labels_paths_and_source_stays_text(self):
        file = self.folder() / "page.html"
        profile = self.profile(MARKUP_PROGRAM, "--html", file, RVX_DEVICE=self.device(name="<img src=z>"))
        page = Page(file)
        self.assert_self_contained(page)
        self.assertIn(MARKUP + "\ufffd[2J", page.texts["h2"])
        self.assertIn("<img src=y>.cl\n", page.texts["td"])
        self.assertIn(profile.kernels[0]["lines"][0]["text"] + "\n", page.texts["td"])
        self.assertIn(MARKUP, profile.kernels[0]["lines"][0]["text"])
        self.assertIn("<img src=z>", "".join(page.texts["figcaption"]))
        self.assertNotIn("\x1b", profile.report)

        self.assertEqual([tag for tag, _ in page.elements].count("circle"), 1)
        self.assertIn(f"{profile.kernels[0]['cycles']:,}", page.texts["dd"])
        self.assertTrue(any(re.fullmatch(r"vm(ul|acc|add)\.vv", text) for text in page.texts["b"]), page.texts["b"])
        self.assertIn("timing model", "".join(page.texts["p"]))

    def test_a_run_without_launches(self):
        file = self.folder() / "page.html"
        self.succeed([RVX, "prof", "--html", file, "--", "true", MARKUP])
        page = Page(file)
        self.assert_self_contained(page)
        self.assertIn(f"true {MARKUP}", page.texts["code"])
        self.assertIn("No kernel was launched.", page.texts["p"])


if __name__ == "__main__":
    unittest.main()
