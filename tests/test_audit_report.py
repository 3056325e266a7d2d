"""What a curator gets from an audit: the page in a browser, the other files, and the demo."""

import csv
import html
import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from browser import run_in_page

import pgrfast
from pgrfast import Genotypes
from pgrfast.curation.demo import run_demo
from pgrfast.datasets import make_collection
from pgrfast.report.audit_page import audit_files
from pgrfast.report.itol import color_strip
from pgrfast.report.terminal import audit_summary

ODD_SPECIES = ["<img src=x onerror=document.title=1>", "=SUM(A1);'q\"", "a|b × {c} &amp; (d:1)"]
ODD_IDS = ["</script><b>", "=1+1", "@x", "it's, (so):1;", 'say "a"', "a|b", "#7", "PI 1_2", "007"]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def bank():
    return make_collection(150, 1500, 3, mislabelled=0.2, drift=0.3, seed=1)


@pytest.fixture(scope="module")
def result(bank):
    return pgrfast.audit(bank.genotypes, bank.labels, trees=50)


@pytest.fixture(scope="module")
def odd(bank, tmp_path_factory):
    """A saved audit in which the species and some suspects have awkward names."""
    ids = dict(zip(bank.mislabelled, ODD_IDS, strict=False))
    species = dict(zip(sorted(set(bank.labels.values())), ODD_SPECIES, strict=True))
    labels = {ids.get(sample, sample): species[label] for sample, label in bank.labels.items()}
    folder = tmp_path_factory.mktemp("odd")
    genotypes = Genotypes.from_dosage(bank.genotypes.to_dosage(), labels)
    pgrfast.audit(genotypes, labels, trees=50).save(folder)
    return folder, labels


def test_the_ranked_list_in_a_browser(result, outside, tmp_path):
    rows = result.accessions.query("status in ('misclassified', 'doubtful')")
    ranked, species = list(rows["sample"]), rows["label"].iloc[0]
    seen = run_in_page(
        outside,
        tmp_path,
        audit_files(result)["report.html"],
        f"""
        const list = document.querySelector(".table"), box = list.querySelector("input");
        const shown = () => [...list.querySelector("tbody").rows].map(r => r.cells[1].innerText);
        const heading = (words) => [...list.querySelectorAll("th")].find(h => h.innerText == words);
        const type = (words) => {{ box.value = words; box.dispatchEvent(new Event("input")); }};
        const seen = {{ title: document.querySelector("h1").innerText, first: shown() }};
        seen.evidence = list.querySelector("details[open]").innerText;
        list.querySelectorAll(".pager button")[1].click(); seen.next = shown();
        heading("Accession").click(); seen.up = shown();
        heading("Accession").click(); seen.down = shown();
        heading("Chance wrong").click(); seen.leastSure = shown()[0];
        type("{ranked[-1].lower()}"); seen.found = shown();
        type("no such thing"); seen.none = list.querySelector(".pager span").innerText;
        [...document.querySelectorAll("[data-key]")].find(k => k.innerText == "{species}").click();
        seen.faded = document.querySelectorAll(".faded").length;
        seen.overflow = document.documentElement.scrollWidth > innerWidth;
        return seen;
        """,
    )
    assert seen["title"] == f"{len(ranked)} accessions to review"
    assert (seen["first"], seen["next"]) == (ranked[:25], ranked[25:50])
    assert seen["up"] == sorted(ranked)[:25]
    assert seen["down"] == sorted(ranked, reverse=True)[:25]
    least = rows.set_index("sample")["p_wrong"][seen["leastSure"]]
    assert least == pytest.approx(rows["p_wrong"].min(), abs=0.01)
    assert ranked[-1] in seen["found"]
    assert len(seen["found"]) <= 2  # a duplicate's reason may name it
    assert seen["none"] == "No rows match"
    assert seen["faded"] > 0
    assert not seen["overflow"]
    top = rows.iloc[0]
    for words in (top["reason"], top["nearest"], f"{top['nearest_distance']:.4f}", "3-NN", "Bayes"):
        assert words in seen["evidence"]


def test_odd_names_stay_text_in_a_browser(odd, outside, tmp_path):
    folder, _ = odd
    seen = run_in_page(
        outside,
        tmp_path,
        (folder / "report.html").read_text("utf-8"),
        """
        const texts = (query) => [...document.querySelectorAll(query)].map(e => e.textContent);
        const cells = texts("#section-1 td");
        document.querySelectorAll(".pager button")[1].click();
        return {
          cells: [...cells, ...texts("#section-1 td")], keys: texts("[data-key]"),
          drawn: texts("svg title"), foreign: texts("img, td b, svg b, main script"),
          title: document.title,
        };
        """,
    )
    assert set(ODD_IDS + ODD_SPECIES) <= set(seen["cells"])
    assert set(seen["keys"]) == set(ODD_SPECIES)
    assert all(any(tip.startswith(f"{name}: ") for tip in seen["drawn"]) for name in ODD_IDS)
    assert not seen["foreign"]
    assert seen["title"].endswith("to review")


def test_odd_names_stay_text_in_the_other_files(odd):
    folder, labels = odd
    for name in ("map.svg", "tree.svg"):
        words = "".join(ElementTree.parse(folder / name).getroot().itertext())
        assert all(sample in words for sample in ODD_IDS)

    for path in folder.glob("*.csv"):
        cells = [cell for row in read_csv(path) for cell in row.values()]
        assert not any(cell.startswith(("=", "@", "+")) for cell in cells)
    written = {row["sample"].removeprefix("'") for row in read_csv(folder / "accessions.csv")}
    assert written == labels.keys()

    data = (folder / "itol_label.txt").read_text("utf-8").split("\nDATA\n")[1]
    strip = {line.split("\t")[0]: line.split("\t")[2] for line in data.splitlines()}
    assert strip == {sample: labels[sample] for sample in labels.keys() - {"a|b", "#7"}}

    skbio = pytest.importorskip("skbio")
    assert {tip.name for tip in skbio.TreeNode.read(folder / "tree.nwk").tips()} == labels.keys()


def test_a_colour_strip_has_itols_layout():
    strip = color_strip("T", {"b": "x y", "a|b": "x y", "c": None}, {"x y": "#112233"})
    assert strip.splitlines() == [
        *("DATASET_COLORSTRIP", "SEPARATOR TAB", "DATASET_LABEL\tT", "COLOR\t#444444"),
        *("LEGEND_TITLE\tT", "LEGEND_SHAPES\t1", "LEGEND_COLORS\t#112233", "LEGEND_LABELS\tx y"),
        *("# Left out, as iTOL cannot take this ID: 'a|b'", "DATA", "b\t#112233\tx y"),
    ]


def test_the_page_of_any_collection_is_under_10_mb(result):
    times = 60_000 // 150
    columns = {name: column * times for name, column in result.accession_columns.items()}
    columns["reason"] = [f"{reason} {'é' * 100}" for reason in columns["reason"]]
    columns["status"][20_000:] = ["confirmed"] * 40_000
    groups = {name: column * times for name, column in result.duplicate_columns.items()}
    large = replace(result, accession_columns=columns, duplicate_columns=groups)
    page = audit_files(large)["report.html"]
    assert 9e6 < len(page.encode()) < 10e6
    suspects = sum(status in ("misclassified", "doubtful") for status in columns["status"])
    assert re.search(rf"The first [\d,]+ of {suspects:,}; accessions.csv has them all", page)


def test_a_neighbour_with_a_wrong_label_is_marked(result):
    page, rows = audit_files(result)["report.html"], result.accessions.set_index("sample")
    wrong = rows.query("status == 'misclassified'")
    marked = set(re.findall(r"(\w+) \(misclassified\)", page))
    assert set() < set(wrong["nearest"]) & set(wrong.index) <= marked <= set(wrong.index)


def test_the_page_says_what_else_to_do(bank):
    labels = dict(bank.species)
    copy = next(iter(bank.duplicates))
    labels[copy] = next(name for name in labels.values() if name != labels[copy])
    del labels[bank.mislabelled[0]]
    dosage = bank.genotypes.to_dosage().copy()
    dosage[bank.genotypes.samples.index(bank.mislabelled[1]), 20:] = -1
    result = pgrfast.audit(Genotypes.from_dosage(dosage, bank.labels), labels, trees=1)
    page = html.unescape(audit_files(result)["report.html"])
    for words in ("Settle 1 group of", "Trace 1 genotyped ID", "Genotype 1 accession again"):
        assert words in page
    assert "Name 1 unlabelled accession" in page
    assert f"{copy} ({labels[copy]})" in page
    assert "groups with conflicting labels: 1" in audit_summary(result, Path())


@pytest.mark.parametrize("labels", ["aaa", "abc", "aab", ["a", None, None]])
def test_the_smallest_collections_have_a_page(labels):
    genotypes = Genotypes.from_dosage([[0, 0, 1], [0, 0, 1], [2, 2, 0]])
    result = pgrfast.audit(genotypes, dict(zip(genotypes.samples, labels, strict=True)), trees=1)
    for name, content in audit_files(result).items():
        assert not re.search(r"\bnan\b", content), name


@pytest.mark.parametrize("seed", [4, 5])
def test_the_demo_is_clear_on_other_seeds_and_its_tables_are_ascii(seed, tmp_path):
    result, score = run_demo(tmp_path / "demo", seed=seed)
    tallies = [(int(found), int(total)) for found, total in re.findall(r"(\d+) of (\d+)", score)]
    assert all(found == total > 0 for found, total in tallies)
    counts = result.run.results
    assert [counts["misclassified"], counts["doubtful"]] == [found for found, _ in tallies[:2]]
    assert all(path.read_bytes().isascii() for path in (tmp_path / "demo").glob("*.csv"))


def test_the_demo_finds_what_it_planted_and_its_commands_run(pgrfast_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = pgrfast_cli("demo", "-o", "demo").stderr
    truth = read_csv(tmp_path / "demo/truth.csv")
    rows = read_csv(tmp_path / "demo/accessions.csv")
    renamed = {row["sample"]: row["suggested"] for row in rows if row["status"] == "misclassified"}
    assert renamed == {
        row["sample"]: row["truth"] for row in truth if row["planted"] == "wrong label"
    }
    assert f"found {len(renamed)} of {len(renamed)} wrong labels" in said

    passport = (tmp_path / "demo/passport.csv").read_bytes()
    for command in re.findall(r"^  pgrfast (.*)", said, re.MULTILINE):
        assert pgrfast_cli(*command.split()).exit_code == 0
    assert (tmp_path / "demo/passport.csv").read_bytes() == passport
    assert read_csv(tmp_path / "pgrfast-audit/accessions.csv") == rows
    record = json.loads((tmp_path / "pgrfast-audit/run.json").read_text())
    assert record["command_line"] == [
        "audit",
        "demo/genotypes.vcf",
        "--labels",
        "demo/passport.csv",
    ]
    assert [len(entry["sha256"]) for entry in record["inputs"]] == [64, 64]

    known = {row["label"] for row in rows}
    new = {row["sample"]: row["truth"] for row in truth if row["planted"] == "new"}
    named = read_csv(tmp_path / "pgrfast-assign/assignments.csv")
    assert {row["sample"]: row["suggested"] for row in named} == {
        sample: name if name in known else "" for sample, name in new.items()
    }
    assert "no_close_match" in {row["status"] for row in named}
