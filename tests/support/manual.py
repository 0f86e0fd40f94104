"""The manual's pages, and the examples on them."""

import re

from tests.support.installation import CHECKOUT

PAGES = sorted(page for pattern in ("*.md", "docs/*.md", "deploy/**/*.md") for page in CHECKOUT.glob(pattern))


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [(page.name, block) for page in pages for block in pattern.findall(page.read_text(encoding="utf-8"))]
