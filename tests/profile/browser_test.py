"""The page of `rvx prof --html` in headless Chromium, from a local file."""

import html
import json
import re
import shutil
import unittest

from profiling import MARKUP, MARKUP_PROGRAM, TestCase

# Appended to the page. It looks at what the browser has made of it, clicks a line, and leaves its findings as text.
PROBE = """<script>
const refused = [];
document.addEventListener('securitypolicyviolation', event => refused.push(event.blockedURI));
const box = selector => document.querySelector(selector).getBoundingClientRect();
const inside = (inner, outer) => inner.width > 0 && inner.left >= outer.left && inner.right <= outer.right &&
                                 inner.top >= outer.top && inner.bottom <= outer.bottom;
const texts = selector => [...document.querySelectorAll(selector)].map(element => element.textContent.trim());
addEventListener('load', () => setTimeout(() => {
  const pane = document.querySelector('.assembly');
  pane.scrollTop = 0;
  document.querySelector('.source tr[style*="1.000"] .code').click();
  const found = {
    title: document.title, headings: texts('h2'), scripts: document.scripts.length, images: document.images.length,
    loaded: performance.getEntriesByType('resource').map(entry => entry.name), refused,
    dot_in_plot: inside(box('circle'), box('svg')),
    side_by_side: box('.source').top === box('.assembly').top && box('.source').right <= box('.assembly').left,
    scrolls_sideways: document.documentElement.scrollWidth > innerWidth,
    chosen_source: texts('.source .chosen .code'), chosen_code: texts('.assembly .chosen b'),
    costliest_in_view: inside(box('.assembly .chosen[style*="1.000"] .share'), box('.assembly')),
  };
  document.documentElement.textContent = 'FOUND' + JSON.stringify(found) + 'FOUND';
}));
</script>"""


class Browser(TestCase):
    def findings(self, file, width):
        self.assertTrue(shutil.which("chromium"), "`scripts/setup --full` installs chromium")
        # Root cannot have the sandbox. With no name resolving, the browser reaches no host on its own account either.
        dom = self.succeed(["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                            "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                            f"--user-data-dir={self.folder()}", f"--window-size={width},900",
                            "--virtual-time-budget=5000", "--dump-dom", file.as_uri()]).stdout
        return json.loads(html.unescape(re.search(r">FOUND(.*)FOUND<", dom)[1]))

    def test_the_page_shows_text_as_text_and_links_source_to_assembly(self):
        file = self.folder() / "page.html"
        costliest = self.profile(MARKUP_PROGRAM, "--html", file).kernels[0]["lines"][0]["text"]
        file.write_text(file.read_text() + PROBE)
        for width in (1400, 600):
            found = self.findings(file, width)
            self.assertRegex(found["title"], "^Profile of ")
            self.assertEqual(found["headings"][0], MARKUP + "\ufffd[2J")
            self.assertEqual((found["scripts"], found["images"], found["loaded"], found["refused"]), (2, 0, [], []))
            self.assertEqual((found["dot_in_plot"], found["scrolls_sideways"]), (True, False))
            self.assertEqual(found["side_by_side"], width == 1400)
            self.assertEqual(found["chosen_source"], [costliest.strip()])
            self.assertIn("vsra.vi", found["chosen_code"])
            self.assertTrue(found["costliest_in_view"])


if __name__ == "__main__":
    unittest.main()
