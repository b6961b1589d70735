"""The JSON Schema of scene files, judged by an independent validator."""

import json
import urllib.request

import harness
import jsonschema
import pytest
import yaml
from harness import run

SCHEMA = json.loads(run("schema").stdout)
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
FILES = [
    *(harness.SOURCE / "common/scene/builtin").glob("*.yaml"),
    *(harness.SOURCE / "tests/data/1.0.0").glob("*/*.yaml"),
]


def faults(text):
    return [
        error.message[:200] for error in VALIDATOR.iter_errors(yaml.load(text, yaml.CSafeLoader))
    ]


def test_it_is_a_schema_that_takes_every_scene_here():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    assert len(FILES) > 40
    assert {file.name: faults(file.read_text()) for file in FILES if faults(file.read_text())} == {}


@pytest.mark.parametrize(
    "keys, is_right",
    [
        ("emitters: {count: 1, generators: {position: [1, 2], hue: }}", True),
        ("emitters: [{count: 1..2, generators: [hue, lifetime: 2 +- 1]}]", True),
        (
            "settings: {a: 1, b: {default: x, choices: [x]}}\nkinds: {k: {drag: $a, tint: red}}",
            True,
        ),
        ("updaters: [floor: {y: 1, kinds: particle, when: 1 < 2}]", True),
        ("kinds: {k: {gravty: [0, 1]}}", False),
        ("kinds: {k: {gravity: [0]}}", False),
        ("kinds: {k: {radius: 0}}", False),
        ("kinds: {k: {radius: big}}", False),
        ("kinds: {k: {blend: screen}}", False),
        ("kinds: {k: {color: [0, 0, 300]}}", False),
        ("kinds: [k]", False),
        ("emitters: [{count: 1, chance: 2}]", False),
        ("emitters: [{count: 1, generators: [spiral: 1]}]", False),
        ("emitters: [{count: 1, generators: [cone: {angle: 1}]}]", False),
        ("emitters: [{count: 1, generators: [cone]}]", False),
        ("updaters: [floor: {y: 1, shared: true}]", False),
        ("look: {backdrop: [{from: [0, 0]}]}", False),
    ],
)
def test_it_agrees_with_check(tmp_path, keys, is_right):
    (tmp_path / "a.yaml").write_text(text := f"version: 1\n{keys}\n")
    run("check", tmp_path / "a.yaml", status=0 if is_right else 1)
    assert (not faults(text)) == is_right


def test_it_takes_only_its_version():
    assert faults("version: 2") and faults("name: none")


@pytest.mark.skipif(not harness.built_with("HTTP"), reason="built without HTTP")
def test_the_server_has_it(start_server):
    server = start_server("--room", "main=empty", "--http", "127.0.0.1:0")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://{server.http}/schema.json") as response:
        assert response.headers["Content-Type"] == "application/json"
        assert json.load(response) == SCHEMA
