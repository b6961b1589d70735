"""`skyburst shells`, and the words that it lists."""

import json
import re
from pathlib import Path

import manual
from harness import run

WORDS = """Red Orange Yellow Green Lime Aqua Blue Purple Pink White Gold Silver Multi-Color Peony
Chrysanthemum Dahlia Willow Brocade Kamuro Palm Horsetail Crossette Ring Saturn Heart Star Smiley
Spiral Ghost Salute Comet Mine Gerb Fountain Waterfall Strobe Crackle Crackling Glitter Pistil Tail
Fan Z-Shape V-Shape W-Shape Cake""".split() + [
    "Falling Leaves"
]


def listed(*scene: object) -> list[str]:
    return [re.split("  +", line)[0] for line in run("shells", *scene).stdout.splitlines()]


def test_every_word_is_first_on_a_line() -> None:
    assert set(WORDS) <= set(listed())


def test_every_word_fires_alone(tmp_path: Path) -> None:
    cues = [{"at": 0.5, "shell": word, "x": 10 * n} for n, word in enumerate(WORDS)]
    show = tmp_path / "show.yaml"
    show.write_text(json.dumps({"version": 1, "include": "bay", "show": {"cues": cues}}))
    lines = run("simulate", show, "--events", "--ticks", 30, "--set", "particles=10").stdout
    bursts = [event for event in map(json.loads, lines.splitlines()) if event["name"] == "burst"]
    assert {event["tick"] for event in bursts} == {30}
    assert len(bursts) == len(WORDS) + 4 + 1 + 2  # A Fan, a V and a W open with several shots.


def test_the_manual_s_scene_adds_its_words(tmp_path: Path) -> None:
    scene = tmp_path / "scene.yaml"
    scene.write_text(manual.file_in("effects.md", "diamond.yaml"))
    assert {"Peony", "Club Blue", "Diamond"} <= set(listed(scene))


def test_a_scene_with_no_words_says_what_to_add() -> None:
    result = run("shells", "snow", status=1)
    assert 'add "include: bay"' in result.stderr
