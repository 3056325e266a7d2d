"""Naming new accessions, on planted truth and on accessions held out of real panels."""

import csv
import json
from collections import Counter

import numpy as np
import pytest

import pgrfast
from pgrfast import Genotypes, InputError
from pgrfast.curation.assignment import panel
from pgrfast.datasets import make_collection, write_bed, write_vcf


@pytest.fixture(scope="module")
def bank():
    options = {"drift": 0.3, "skew": 0.3, "mislabelled": 0.06, "genotyping_error": 0.002}
    return make_collection(220, 3000, 5, hybrids=0.02, duplicates=0.03, seed=3, **options)


@pytest.fixture(scope="module")
def plain(bank):
    """Twenty samples that are neither hybrids nor duplicates."""
    special = {*bank.hybrids, *bank.duplicates, *bank.duplicates.values()}
    return [sample for sample in bank.labels if sample not in special][:20]


def split(genotypes, new):
    rest = [sample for sample in genotypes.samples if sample not in new]
    return genotypes.select(list(new)), genotypes.select(rest)


def assigned(new, reference, labels, **options):
    return pgrfast.assign(new, reference, labels, **options).accessions.set_index("sample")


def redone(genotypes, change):
    dosage = change(genotypes.to_dosage().copy())
    return Genotypes.from_dosage(dosage, genotypes.samples, genotypes.markers)


def test_wrong_labels_in_the_reference_are_discounted(bank, plain):
    result = pgrfast.assign(*split(bank.genotypes, plain), bank.labels)
    rows = result.accessions.set_index("sample")
    assert rows["suggested"].to_dict() == {sample: bank.species[sample] for sample in plain}
    assert result.run.results["assigned"] >= 18
    wrong = len(set(bank.mislabelled) - set(plain))
    assert result.run.results["reference_labels_discounted"] == wrong > 5


def test_a_mislabelled_twin_does_not_pass_on_its_label(bank):
    twins = bank.mislabelled[:3]
    rows = assigned(bank.genotypes.select(twins), bank.genotypes, bank.labels)
    assert rows["suggested"].to_dict() == {sample: bank.species[sample] for sample in twins}
    assert rows["duplicate_of"].to_dict() == {sample: sample for sample in twins}


def test_duplicates_among_the_new_and_of_unlabelled_references(bank):
    (a, first), (b, second) = list(bank.duplicates.items())[:2]
    labels = {sample: label for sample, label in bank.labels.items() if sample != second}
    rows = assigned(*split(bank.genotypes, [a, first, b]), labels)
    assert rows["duplicate_of"].to_dict() == {a: first, first: a, b: second}


def test_hybrids_get_parents_and_no_name(bank):
    rows = assigned(*split(bank.genotypes, bank.hybrids), bank.labels)
    expected = {sample: " x ".join(sorted(pair)) for sample, pair in bank.hybrids.items()}
    assert rows["hybrid_of"].to_dict() == expected
    assert set(rows["status"]) == {"hybrid"}
    assert rows["suggested"].isna().all()


def test_absent_species_have_no_close_match(bank):
    statuses = Counter()
    for absent in set(bank.species.values()):
        involved = {
            sample
            for sample, name in bank.species.items()
            if absent in (name, bank.labels[sample], *bank.hybrids.get(sample, ()))
        }
        new, reference = split(bank.genotypes, sorted(involved))
        pure = [s for s in new.samples if bank.species[s] == absent and s not in bank.hybrids]
        rows = assigned(new.select(pure), reference, bank.labels)
        statuses.update(rows["status"])
        assert rows[rows["status"] == "no_close_match"]["suggested"].isna().all()
    assert statuses["hybrid"] < 0.05 * statuses.total()  # an ancestor lies between descendants
    assert statuses["no_close_match"] > 0.7 * statuses.total()
    assert statuses["assigned"] < 0.05 * statuses.total()


def test_poor_calls_cost_certainty_but_give_no_wrong_name(bank, plain):
    new, reference = split(bank.genotypes, plain)
    shares = np.r_[0, 0.003, 0.05, np.full(7, 0.35), np.ones(10)]
    lost = np.random.default_rng(0).random(new.shape) >= shares[:, None]
    rows = assigned(redone(new, lambda x: np.where(lost, np.nan, x)), reference, bank.labels)
    assert set(rows["status"][plain[:3]]) == {"low_quality"}
    assert list(rows["suggested"][plain[3:]]) == [bank.species[sample] for sample in plain[3:]]


def test_samples_typed_at_some_markers_are_judged_on_those(bank, plain):
    new, reference = split(bank.genotypes, plain)
    sparse = redone(new, lambda x: np.where(np.arange(3000) % 5, np.nan, x))
    result = pgrfast.assign(sparse, reference, bank.labels)
    on_those = pgrfast.assign(new.select(markers=slice(0, None, 5)), reference, bank.labels)
    assert result.columns["probability"] == on_those.columns["probability"]
    assert any("Only 600 markers" in note for note in result.run.notes)


def test_a_batch_with_no_calls_at_all(bank, plain, tmp_path):
    new, reference = split(bank.genotypes, plain[:2])
    result = pgrfast.assign(redone(new, lambda x: x * np.nan), reference, bank.labels)
    assert result.columns["status"] == ["low_quality"] * 2
    result.save(tmp_path)


def test_a_noisier_batch_is_still_named(bank, plain):
    new, reference = split(bank.genotypes, plain)
    wrong = np.random.default_rng(0).random(new.shape) < 0.01
    rows = assigned(redone(new, lambda x: np.where(wrong, x != 1, x)), reference, bank.labels)
    assert rows["suggested"].to_dict() == {sample: bank.species[sample] for sample in plain}


def test_order_and_threads_change_nothing(bank, plain):
    new, reference = split(bank.genotypes, plain)
    backwards = slice(None, None, -1)
    labels = dict(reversed(bank.labels.items()))
    one = pgrfast.assign(new, reference, bank.labels, threads=1)
    two = pgrfast.assign(new.select(backwards, backwards), reference.select(backwards), labels)
    assert one.columns == two.columns


def test_it_is_the_rule_of_the_audit(bank, plain):
    labels = {sample: label for sample, label in bank.labels.items() if sample not in plain}
    audited = pgrfast.audit(bank.genotypes, labels, trees=1).accessions.set_index("sample")
    rows = assigned(*split(bank.genotypes, plain), labels)
    for column in ("suggested", "nearest", "nearest_distance"):
        assert rows[column].to_dict() == audited[column][plain].to_dict()


def test_a_large_reference_is_thinned_without_loss(bank, plain, monkeypatch):
    new, reference = split(bank.genotypes, [*plain[:4], *list(bank.duplicates)[:1]])
    whole = assigned(new, reference, bank.labels)
    monkeypatch.setattr(panel, "_EVEN_SAMPLE", 40)
    result = pgrfast.assign(new, reference, bank.labels)
    assert result.run.results["reference_samples_used"] < 120
    same = ["status", "suggested", "duplicate_of", "nearest", "nearest_distance"]
    assert result.accessions.set_index("sample")[same].equals(whole[same])


def test_a_reference_of_one_species(bank, plain, tmp_path):
    name = bank.species[plain[0]]
    labels = {s: name for s in bank.labels if bank.species[s] == name and s not in bank.hybrids}
    result = pgrfast.assign(*split(bank.genotypes, plain), labels)
    named = result.accessions.dropna(subset="suggested")
    assert set(named["sample"]) == labels.keys() & plain
    result.save(tmp_path)


@pytest.mark.parametrize("kind", [{"ploidy": 4}, {"dominant": True}])
def test_other_kinds_of_marker(kind):
    bank = make_collection(90, 1500, 3, drift=0.3, hybrids=0, duplicates=0, **kind)
    rows = assigned(*split(bank.genotypes, bank.genotypes.samples[:6]), bank.labels)
    assert list(rows["suggested"]) == [bank.species[sample] for sample in rows.index]


def test_too_little_overlap_is_refused(bank, plain):
    new, reference = split(bank.genotypes, plain)
    few = new.select(markers=slice(60))
    with pytest.raises(InputError, match=r"100 are needed\. Matched 60 markers .* 3,000"):
        pgrfast.assign(few, reference, bank.labels)
    assert len(assigned(few, reference, bank.labels, min_markers=50)) == len(plain)
    assert len(assigned(few, reference.select(markers=slice(70)), bank.labels)) == len(plain)
    with pytest.raises(InputError, match="share no marker"):
        pgrfast.assign(few, reference.select(markers=slice(60, None)), bank.labels)
    with pytest.raises(InputError, match="two or more labelled"):
        pgrfast.assign(new, reference, {reference.samples[0]: "a"})
    with pytest.raises(InputError, match="Expected Genotypes"):
        pgrfast.assign("new.vcf", reference, bank.labels)


def test_the_command_aligns_another_format_with_swapped_alleles(bank, plain, tmp_path, pgrfast_cli):
    new, reference = split(bank.genotypes, plain)
    write_bed(reference, tmp_path / "bank.bed")
    write_vcf(new.select(markers=slice(2000)), tmp_path / "new.vcf")
    lines = (tmp_path / "new.vcf").read_text().splitlines()
    for k in range(len(lines) - 2000, len(lines), 2):
        site, calls = lines[k].split("GT")
        calls = calls.translate(str.maketrans("01", "10"))
        lines[k] = site.replace("A\tG", "G\tA") + "GT" + calls
    (tmp_path / "new.vcf").write_text("\n".join([*lines, ""]))
    table = "".join(f"{sample},{label}\n" for sample, label in bank.labels.items())
    (tmp_path / "passport.csv").write_text("accession,species\n" + table)

    out = tmp_path / "out"
    command = ["assign", tmp_path / "new.vcf", "--reference", tmp_path / "bank.bed"]
    command += ["--labels", tmp_path / "passport.csv", "-o", out]
    done = pgrfast_cli(*command)
    assert "Matched 2,000 markers by position" in done.stderr
    assert " of 20 new accessions named" in done.stderr
    with (out / "assignments.csv").open(encoding="utf-8") as file:
        names = {row["sample"]: row["suggested"] for row in csv.DictReader(file)}
    assert names == {sample: bank.species[sample] for sample in plain}
    record = json.loads((out / "run.json").read_text())
    assert record["results"]["markers_swapped"] == 1000
    assert len({entry["sha256"] for entry in record["inputs"]}) == 5
    assert all(sample in (out / "report.html").read_text("utf-8") for sample in plain)
    assert "--force" in pgrfast_cli(*command).stderr


@pytest.fixture(scope="module")
def sunflower(real_data):
    labels = pgrfast.read_labels(real_data / "sunflower-baute/labels.csv")
    genotypes = pgrfast.read(real_data / "sunflower-baute/germplasm.freebayes.80.1.tab.gz")
    return genotypes.select(list(labels)), labels


def test_sunflowers_held_out(sunflower):
    genotypes, labels = sunflower
    rows = assigned(*split(genotypes, genotypes.samples[::6]), labels)
    sure = rows[rows["status"] == "assigned"]["suggested"]
    assert len(sure) > 0.75 * len(rows)
    assert np.mean([labels[sample] == name for sample, name in sure.items()]) > 0.92


@pytest.mark.parametrize("absent", ["arg", "des", "max"])
def test_a_sunflower_species_held_out(sunflower, absent):
    genotypes, labels = sunflower
    new = [sample for sample, label in labels.items() if label == absent]
    assert set(assigned(*split(genotypes, new), labels)["status"]) == {"no_close_match"}
