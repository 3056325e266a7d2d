"""The shared report layer: tables, the record, the page and the figures."""

import csv
import hashlib
import html
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from browser import run_in_page

from pgrfast.errors import OutputError
from pgrfast.io.csv_tables import as_text, write_csv, write_csv_parts
from pgrfast.io.result_folder import Run, save_folder
from pgrfast.report.page import (
    CHANCE,
    Badge,
    Details,
    Figure,
    Notes,
    Section,
    Steps,
    Swatch,
    Table,
    Tiles,
    render_page,
)
from pgrfast.report.palette import Palette
from pgrfast.report.plots import box_plot, heat_map, line_plot, scatter_plot
from pgrfast.report.tree_plot import tree_plot
from pgrfast.trees import Tree

MARKUP = '<b x="1">&\'{{7}}'
SVG = "{http://www.w3.org/2000/svg}"


def ladder(names):
    n = len(names)
    parents = np.r_[n, np.arange(n, 2 * n - 2), 2 * n - 3, np.arange(n + 1, 2 * n - 2), -1]
    return Tree(tuple(names), parents.astype(np.int32), np.r_[np.ones(2 * n - 3), 0])


def figures(name):
    palette = Palette([name, "b"])
    return [
        scatter_plot(
            [0, 1], [1, 0], [0, 1], palette, names=[name, "s"], marked=[1, 0], x_label=name
        ),
        heat_map([[3, 1], [0, 0]], palette.classes, palette.classes),
        line_plot([0, 1], {name: [1, np.nan]}, palette, bands={name: ([0, 0], [2, 2])}, title=name),
        box_plot([name], {name: [[1, 2, 3, 4, 5]], "b": [[np.nan] * 5]}, palette),
        tree_plot(ladder([name, "s", "t"]), [0, 1, -1], palette, marked=[1, 0, 0]),
        tree_plot(
            ladder([name, *map(str, range(199))]), [0] * 200, palette, marked=np.arange(200) < 1
        ),
    ]


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-A1", "@x", " =1", "\t=1", "-1+1", "a;=1", 'a;"=1']
)
def test_formulas_are_disarmed(text):
    assert "'" in as_text(text)
    assert not any(re.match(r'[\s"]*[-=+@]', part) for part in as_text(text).split(";"))


@pytest.mark.parametrize(
    "text", ["33-16", "02003", "-1", "+1.5e-3", "-", "a+b", "a=b", "x@y", "a; -2"]
)
def test_ordinary_text_is_untouched(text):
    assert as_text(text) == text


def test_csv_reads_back(tmp_path):
    frame = pd.DataFrame(
        {
            "sample": ["007", 'a,"b"\nc', "×"],
            "label": ["x", None, "=y"],
            "p": [0.1 + 0.2, np.nan, -1.0],
            "small": np.float32([0.1, 1, 2]),
            "group": pd.array([1, None, 2], "Int64"),
        }
    )
    write_csv(tmp_path / "t.csv", frame)
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            list(frame),
            ["007", "x", "0.3", "0.1", "1"],
            ['a,"b"\nc', "", "", "1.0", ""],
            ["×", "'=y", "-1.0", "2.0", "2"],
        ]


@pytest.mark.parametrize(("name", "start"), [("Muller", b"id"), ("Müller", b"\xef\xbb\xbfid")])
def test_only_a_csv_that_needs_a_byte_order_mark_has_one(name, start, tmp_path):
    write_csv(tmp_path / "t.csv", {"id": [name]})
    assert (tmp_path / "t.csv").read_bytes() == start + f"\n{name}\n".encode()
    write_csv_parts(tmp_path / "t.csv", [{"id": ["a"]}, {"id": [name]}, {"id": [name]}])
    assert (tmp_path / "t.csv").read_bytes() == start + f"\na\n{name}\n{name}\n".encode()


def test_folder_and_record(tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out"
    source.write_bytes(b"abc")
    run = Run("audit", {"to": out}, 3, [source, source], {"x": np.int64(2)}, results={"r": np.nan})
    save_folder(out, run, {"a.csv": {"n": np.arange(2)}, "more/b.txt": "é"})
    record = json.loads((out / "run.json").read_text())
    assert [entry["sha256"] for entry in record["inputs"]] == [hashlib.sha256(b"abc").hexdigest()]
    assert (record["seed"], record["dropped"], record["results"]) == (3, {"x": 2}, {"r": None})
    assert (out / "more/b.txt").read_text("utf-8") == "é"

    with pytest.raises(OutputError, match="--force"):
        save_folder(out, run, {})
    with pytest.raises(ValueError, match="zip"):
        save_folder(out, run, {"a.csv": "new", "ragged.csv": {"a": [1], "b": []}}, force=True)
    assert (out / "a.csv").read_text() == "n\n0\n1\n"
    with pytest.raises(OutputError, match="inputs"):
        save_folder(tmp_path, run, {"in.csv": "new"}, force=True)


def test_force_removes_earlier_results_but_no_input_or_file_of_the_users(tmp_path):
    save_folder(tmp_path, Run("x"), {"old.csv": "", "reused.csv": "", "both.csv": ""})
    (tmp_path / "mine.txt").touch()
    save_folder(tmp_path, Run("x", inputs=[tmp_path / "reused.csv"]), {"both.csv": ""}, force=True)
    left = {file.name for file in tmp_path.iterdir()}
    assert left == {"reused.csv", "both.csv", "mine.txt", "run.json"}


def test_figures_are_xml_that_keeps_text_as_text():
    for figure in figures(MARKUP + "\x01"):
        root = ElementTree.fromstring(figure)
        assert MARKUP in "".join(root.itertext())
        assert "nan" not in figure


def test_scatter_places_points_and_marks():
    drawn = scatter_plot(
        [0, 1, 2, np.nan], [0, 5, 1, 0], [0] * 4, Palette("a"), marked=[1, 1, 0, 1]
    )
    low, high = ElementTree.fromstring(drawn).iter(f"{SVG}circle")
    assert float(low.get("cx")) < float(high.get("cx"))
    assert float(low.get("cy")) > float(high.get("cy"))


def test_a_branch_takes_the_colour_of_its_tips_only_if_they_agree():
    palette = Palette("ab")
    drawn = ElementTree.fromstring(tree_plot(ladder("stuvw"), [0, 0, 1, 1, 1], palette))
    paths = drawn.iter(f"{SVG}path")
    branches = {path.get("stroke"): path.get("d").count("M") for path in paths}
    assert (branches[palette.color(0)], branches[palette.color(1)]) == (3, 3)


def test_large_figures_stay_small():
    n, rng = 20_000, np.random.default_rng(0)
    names, palette = [f"s{k}" for k in range(n)], Palette(map(str, range(40)))
    codes, marked = np.arange(n) // 500, rng.random(n) < 0.03
    assert len(tree_plot(ladder(names), codes, palette, marked=marked)) < 1e6
    assert len(scatter_plot(*rng.normal(size=(2, n)), codes, palette, names=names)) < 1e6


def test_every_class_has_its_own_colour():
    assert len(set(map(Palette([]).color, range(-1, 200)))) == 201


def test_the_page_escapes_everything_and_needs_no_network():
    palette = Palette([MARKUP])
    cells = [MARKUP, Swatch(MARKUP, palette), Badge(MARKUP), Details(MARKUP, [MARKUP])]
    blocks = [MARKUP, Tiles({MARKUP: MARKUP}), Notes([MARKUP]), Table({MARKUP: cells}, MARKUP)]
    blocks += [Steps({MARKUP: MARKUP}), Figure(figures(MARKUP), MARKUP, palette)]
    page = render_page(MARKUP, MARKUP, [Section(MARKUP, blocks)], Run("x", inputs=[MARKUP]))
    assert "<b x" not in page
    assert "&amp;lt;" not in page
    assert html.unescape(page).count(MARKUP) > 20
    assert set(re.findall(r"https?://[^\"]*", page)) == {SVG[1:-1]}


def test_numbers_sort_as_numbers_with_blanks_last(tmp_path, outside):
    columns = {"id": list("abcd"), "n": [None, 1029, -3, 970], "p": [1.0, 0.99, 0.001, 0.01]}
    page = render_page("t", "", [Section("s", [Table(columns, formats={"p": CHANCE})])])
    script = """
        const ids = () => [...document.querySelector("tbody").rows].map(r => r.cells[0].innerText);
        const [, n, p] = document.querySelectorAll("th");
        return [n, n, n, p].map((heading) => { heading.click(); return ids().join(""); });
    """
    assert run_in_page(outside, tmp_path, page, script) == ["cdba", "bdca", "abcd", "cdba"]


def test_names_beside_the_wheel_do_not_overlap():
    names = [f"s{k}" for k in range(1000)]
    drawn = tree_plot(ladder(names), [0] * 1000, Palette("a"), marked=np.arange(1000) < 50)
    texts = [t for t in ElementTree.fromstring(drawn).iter(f"{SVG}text") if t.text in names]
    places = np.array([complex(float(t.get("x")), float(t.get("y"))) for t in texts])
    assert len(places) == 50
    assert np.sort(np.abs(places - places[:, None]))[:, 1].min() > 11


def test_a_changed_input_gets_a_new_checksum(tmp_path):
    source = tmp_path / "in.csv"
    for content in (b"abc", b"abcd"):
        source.write_bytes(content)
        save_folder(tmp_path / "out", Run("x", inputs=[source]), {}, force=True)
        assert hashlib.sha256(content).hexdigest() in (tmp_path / "out/run.json").read_text()
