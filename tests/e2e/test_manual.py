"""The manual's links and references, and what the tutorial and the gallery promise."""

import json
import re

import pytest

import harness
import manual
from harness import run
from manual import DOCS

PAGES = sorted(
    page
    for folder in [".", "docs", "proto", "tests/data"]
    for page in (harness.SOURCE / folder).glob("*.md")
)


def prose(page):
    return manual.FENCE.sub("", page.read_text())


def links(page):
    return re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def target(page, link):
    path = link.partition("#")[0]
    return (page.parent / path).resolve() if path else page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(harness.SOURCE)))
def test_every_link_leads_somewhere(page):
    def works(link):
        file, anchor = target(page, link), link.partition("#")[2]
        return file.exists() and (not anchor or anchor in anchors(file))

    assert [link for link in links(page) if "://" not in link and not works(link)] == []


def test_every_page_and_picture_is_linked():
    linked = {target(page, link) for page in PAGES for link in links(page)}
    files = [*DOCS.glob("*.md"), *(DOCS / "images").rglob("*.*")]
    assert [file for file in files if file not in linked] == []


def test_the_references_are_current(tmp_path):
    run(harness.SKYBURST.parent, tmp_path, program=DOCS / "make_references.sh")
    made = sorted(tmp_path.iterdir())
    assert [page.name for page in made] == sorted(p.name for p in DOCS.glob("*-reference.md"))
    for page in made:
        assert (DOCS / page.name).read_text() == page.read_text(), "run docs/make_references.sh"


def test_each_step_of_the_tutorial_makes_its_particles(tmp_path):
    file, seen = tmp_path / "volcano.yaml", []
    for block in manual.blocks("tutorial.md"):
        if block.language == "yaml":
            manual.save_keys(file, block.text)
            seen.append(json.loads(run("simulate", file, "--ticks", 125).stdout)["particles"])
    kinds = [sorted({particle["kind"] for particle in step}) for step in seen]
    assert kinds == [["lava"]] * 2 + [["bomb", "lava", "spark"]] * 2 + [["lava"]]
    assert len(seen[0]) == 625 and "z" in seen[-1][0]


def test_the_gallery_has_every_built_in_scene():
    gallery = (DOCS / "gallery.md").read_text()
    for line in run("scenes").stdout.splitlines():
        assert f"`{line.split()[0]}`" in gallery
