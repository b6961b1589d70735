"""Cue sheets as people save them, through every command that takes a scene."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from subprocess import CompletedProcess

import pytest

import harness
from harness import run

CLEAN = """\
time,shell,text,x,y,color
0.5,3" Red Peony,,300.5,200,
1.25,Gold Willow,,700,,blue
83.5,,"Hi, Zoë",,,
"""
CUES = [
    '{at: "0:00.5", shell: 3" Red Peony, x: 300.5, y: 200}',
    '{at: "0:01.25", shell: Gold Willow, x: 700, color: blue}',
    '{at: "1:23.5", text: "Hi, Zoë"}',
]
SEMICOLONS = """\
time;shell;text;x;y;color
0,5;"3"" Red Peony";;300,5;200;
1,250;Gold Willow;;700;;blue
1:23,5;;Hi, Zoë;;;
"""
TABS = SEMICOLONS.replace(";", "\t")
SHUFFLED = """\
Our show: time for fireworks,,,,,
"Planned at home,
in December"

 COLOUR , Y,X , Text,Effect,Time (s)
,,,"Hi, Zoë",,00:01:23.500
,,,,,
# The opening
blue,,700.00,,"Gold
Willow",0:01.25
 COLOUR , Y,X , Text,Effect,Time (s)
,200,"300,5",,3" Red Peony,.5,,"""
SAME = {
    "semicolons": SEMICOLONS.encode(),
    "tabs": TABS.encode(),
    "excel's unicode text": TABS.replace("\n", "\r\n").encode("utf-16"),
    "mark and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "sep": ("sep=|\n" + SEMICOLONS.replace(";", "|")).encode(),
    "shuffled": SHUFFLED.encode(),
    "a title in windows-1252": "Fête\n".encode("cp1252") + CLEAN.encode(),
}

Import = Callable[..., CompletedProcess[str]]


@pytest.fixture
def imported(tmp_path: Path) -> Import:
    def convert(sheet: str | bytes, *flags: str, name: str = "cues.csv", status: int = 0):
        (tmp_path / name).write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
        return run("import", name, *flags, cwd=tmp_path, status=status)

    return convert


def cues(done: CompletedProcess[str]) -> list[str]:
    return re.findall(r"^    - (.*)$", done.stdout, re.M)


@pytest.mark.parametrize("sheet", [CLEAN.encode(), *SAME.values()], ids=["clean", *SAME])
def test_every_way_of_saving_gives_the_same_cues(imported: Import, sheet: bytes) -> None:
    done = imported(sheet, name="no suffix")
    assert cues(done) == CUES and not done.stderr


def test_a_code_page_is_named_and_not_guessed(imported: Import) -> None:
    sheet = CLEAN.replace("Zoë", "Zoë €€€").encode("cp1252")
    assert re.match("cues.csv:4:3: byte 0xeb.*--encoding", imported(sheet, status=1).stderr)
    assert "Zoë €€€" in cues(imported(sheet, "--encoding", "windows-1252"))[2]


def test_audacity_labels(imported: Import) -> None:
    labels = (
        '2.500000\t4.000000\t3" Red Peony\n\\\t120.000000\t800.000000\n'
        "1,000125\t1,000125\tGold Palm\n6.000000\t6.000000\t\n"
    )
    done = imported(labels, name="Label Track.txt")
    assert cues(done) == [
        "{at: 1.000125, shell: Gold Palm}",
        '{at: "0:02.5", shell: 3" Red Peony}',
        '{at: "0:06", shell: Peony}',
    ]
    assert "range bursts at its start (1 of 3" in done.stderr


def test_labels_that_a_spreadsheet_has_saved_again(imported: Import) -> None:
    done = imported('Verse\n\n"1"\t"1"\t"3"" Ring"\n2\t2\t"Big Ring\n3\t3\tRing 3"\n', name="a.txt")
    assert [cue.partition("shell: ")[2] for cue in cues(done)] == ['3" Ring}', "Ring}", 'Ring 3"}']


@pytest.mark.parametrize("number", ["1,050.5", "1.050,5", "1 050,5", "1\u202f050,5"])
def test_thousands_that_are_plain_to_see(imported: Import, number: str) -> None:
    done = imported(f"time;shell;x\n{number};Ring;{number}\n")
    assert cues(done) == ['{at: "17:30.5", shell: Ring, x: 1050.5}']


def test_an_error_s_column_is_the_cell_s(imported: Import) -> None:
    for row, column in [("1,left,1,é,", 2), ("1,1,up,é,", 3), ("1,1,1,é,bleu", 5)]:
        done = imported(f"time,x,y,text,color\n{row}\n", status=1)
        assert done.stderr.startswith(f"cues.csv:2:{column}:")


def test_what_is_left_out_is_named(imported: Import) -> None:
    done = imported('No.,time,description,effect,notes\n1,5,x,Acme 3" Red Peony #44,y\n,,,,z\n')
    assert cues(done) == ['{at: "0:05", shell: 3" Red Peony}']
    columns, words = done.stderr.splitlines()
    assert columns.endswith('line 1: these columns are ignored: "No.", "description", "notes"')
    assert 'line 2: left out "Acme #44"' in words


def test_a_word_that_joined_unknown_ones_goes_with_them(imported: Import) -> None:
    assert cues(imported("time,shell\n5,Red & Teal To Mauve\n")) == ['{at: "0:05", shell: Red}']


def test_hours_that_a_spreadsheet_made_of_minutes_get_a_warning(imported: Import) -> None:
    assert "whole minutes" in imported("time,shell\n00:05:00,Ring\n01:23:00,Ring\n").stderr
    assert not imported("time,shell\n00:05:00,Ring\n00:05:01,Ring\n").stderr


def test_a_warning_says_which_of_the_checked_files_it_is_about(tmp_path) -> None:
    (tmp_path / "clean.csv").write_text("time,shell\n1,Ring\n")
    (tmp_path / "noted.csv").write_text("time,shell,notes\n1,Ring,first\n")
    (warning,) = run("check", "clean.csv", "noted.csv", cwd=tmp_path).stderr.splitlines()
    assert "warning: noted.csv: line 1: " in warning


FAULTS = [
    ("time,shell\n1,Ring\n\n2,Peoni\n", 4, 'did you mean "Peony"'),
    ('time,text\n9,"a\nb"\n1:75,c\n', 4, 'did you mean "2:15"'),
    ("time,shell,x\n9,Ring,1\n1,Ring,left\n", 3, '"left"'),
    ("time,shell,color\n9,Ring,\n1,Ring,bleu\n", 3, '"bleu"'),
    ("time,shell\n83,5,Ring\n", 2, "3 cells"),
    ("time,shell\n,Ring\n", 2, "time is missing"),
    ("time,shell,x\n5,,300\n", 2, "no shell"),
    ('time,shell\n1,"Red Ring\n2,3" Ring\n3,Ring\n', 2, "quote"),
    ('time,shell\n1,Ring\n2,"Ring\n', 3, "quote"),
    ("time;shell\n0,5;Ring\n1.200;Ring\n", 3, "write 1.2000 or 1200"),
    ('time,shell,x\n5,Ring,"1,200"\n', 2, "thousands"),
    ("Title\ntime,shell,Time\n1,Ring,2\n", 2, 'both headed "time"'),
    ("\ntime,what\n1,Ring\n", 2, 'no column is headed "shell"'),
    ("time (ms),shell\n1000,Ring\n", 1, 'no column is headed "time"'),
    ("time,shell\n", 1, "no cues"),
    ("time,text\n1,\x1b[2J\n", 2, "U+001B"),
    ("time,text\n1," + "a" * 5000, 2, "at most 4096"),
    ("1\t1\tRing\n2\tRing\n", 2, "a start, an end and words"),
]


@pytest.mark.parametrize("sheet, line, cause", FAULTS, ids=[cause for *_, cause in FAULTS])
def test_a_bad_row_is_an_error_with_its_line(
    tmp_path: Path, sheet: str, line: int, cause: str
) -> None:
    (tmp_path / "cues.csv").write_text(sheet)
    (tmp_path / "show.yaml").write_text("version: 1\ninclude: bay\nshow: {cues: cues.csv}\n")
    alone, named = run("check", "cues.csv", "show.yaml", cwd=tmp_path, status=1).stderr.splitlines()
    assert alone.startswith(f"cues.csv:{line}:") and cause in alone
    assert f" cues.csv:{line}:" in named and cause in named


def test_a_workbook_is_refused_by_name(imported: Import) -> None:
    assert "save the sheet as CSV" in imported(b"PK\3\4\0\0", name="a.xlsx", status=1).stderr


def test_text_stays_text(imported: Import, tmp_path: Path) -> None:
    texts = ["a}\n- {at: 9, shell: Ring", "# &a *a: [x] \\", 'say "hi"', "x, time, shell, y"]
    rows = "".join('{},"{}"\n'.format(n, text.replace('"', '""')) for n, text in enumerate(texts))
    done = imported("time,text\n" + rows)
    assert [json.loads(cue.partition("text: ")[2][:-1]) for cue in cues(done)] == texts
    (tmp_path / "again.csv").write_text(done.stdout)
    run("check", tmp_path / "again.csv")


def test_a_sheet_its_import_and_a_scene_that_names_it_give_one_sky(
    imported: Import, tmp_path: Path
) -> None:
    sheet = 'time,shell,x,y\n1,Gold Palm,200..400,\n0.5,Acme 3" Red Peony,600,200\n'
    (tmp_path / "imported.yaml").write_text(imported(sheet).stdout)
    (tmp_path / "named.yaml").write_text("version: 1\ninclude: bay\nshow: {cues: cues.csv}\n")
    skies = [
        json.loads(run("simulate", name, "--ticks", 70, cwd=tmp_path).stdout)["particles"]
        for name in ["cues.csv", "imported.yaml", "named.yaml"]
    ]
    assert len(skies[0]) > 100 and skies[0] == skies[1] == skies[2]


def test_a_server_takes_a_sheet_from_a_flag_a_command_and_an_upload(
    start_server: Callable[..., harness.Server], tmp_path: Path
) -> None:
    sheet = tmp_path / "cues.csv"
    sheet.write_bytes(SAME["excel's unicode text"])
    server = start_server("--room", f"main={sheet}")
    admin, token = server.admin(), {"SKYBURST_TOKEN": harness.ADMIN_TOKEN}
    run("room", "create", f"{server.address}/made", sheet, env=token)
    assert admin.ask("create", room="sent", source=sheet.read_bytes(), file="cues.csv")["ok"]
    for room in ["main", "made", "sent"]:
        assert CUES[1] in admin.ask("source", room=room)["yaml"]

    refusal = admin.ask("change", source=b"time,shell\n1,Ring\n2,Rng\n", file="new.csv")
    assert not refusal["ok"] and refusal["line"] == 3
    sheet.write_text("time,shell\n1,Green Ring\n")
    harness.eventually(lambda: "Green Ring" in admin.ask("source")["yaml"])
    run("room", "change", f"{server.address}/made", sheet, env=token)
    assert "Green Ring" in admin.ask("source", room="made")["yaml"]
