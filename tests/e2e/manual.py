"""The manual's pages, as their fenced blocks."""

import collections
import re

import harness

DOCS = harness.SOURCE / "docs"
FENCE = re.compile(r"^```(\w*) ?(.*?)\n(.*?)^```", re.M | re.S)

# `name` follows the language, where a reader is to save the block as that file.
Block = collections.namedtuple("Block", "language name text")


def blocks(page):
    return [Block(*found) for found in FENCE.findall((DOCS / page).read_text())]


def file_in(page, name):
    return next(block.text for block in blocks(page) if block.name == name)


def save_keys(file, text):
    """Adds top-level keys to a scene, or replaces them, as a step of the tutorial does."""
    parts = re.split(r"^(?=\w)", (file.read_text() if file.exists() else "") + text, flags=re.M)
    file.write_text("".join({part.split(":")[0]: part for part in parts}.values()))
