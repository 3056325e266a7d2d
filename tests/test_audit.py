"""The audit finds what was planted in a collection, and nothing else."""

import numpy as np
import pandas as pd
import pytest

import pgrfast
from pgrfast import Genotypes
from pgrfast.classifiers.audit import rule
from pgrfast.datasets import make_collection
from pgrfast.errors import InputError, LimitError
from pgrfast.report.audit_page import audit_files

NOTHING_PLANTED = {"mislabelled": 0, "hybrids": 0, "duplicates": 0}


def audit(genotypes, labels, threads=1):
    return pgrfast.audit(genotypes, labels, trees=10, threads=threads)


def rows_of(genotypes, labels):
    return audit(genotypes, labels).accessions.set_index("sample")


def with_status(rows, *statuses):
    return set(rows.index[rows["status"].isin(statuses)])


def f1(found, planted):
    return 2 * len(set(found) & set(planted)) / (len(found) + len(planted))


class Bank:
    """A clean collection of four species as a dosage matrix, in which to plant things."""

    def __init__(self, n_samples=100, n_markers=2000, **options):
        options = {**NOTHING_PLANTED, "drift": 0.2, "skew": 0, "missing": 0, **options}
        collection = make_collection(n_samples, n_markers, 4, **options)
        self.dosage = dict(
            zip(collection.genotypes.samples, collection.genotypes.to_dosage(), strict=True)
        )
        self.labels = dict(collection.labels)
        self.species = sorted(set(self.labels.values()))
        self.rng = np.random.default_rng(0)

    def members(self, species):
        return [name for name, label in self.labels.items() if label == self.species[species]]

    def add(self, name, dosage, label):
        self.dosage[name], self.labels[name] = dosage, label

    def take(self, sample):
        del self.labels[sample]
        return self.dosage.pop(sample)

    def miscalled(self, sample, rate):
        dosage = self.dosage[sample]
        return np.where(self.rng.random(len(dosage)) < rate, np.abs(dosage - 1), dosage)

    def gamete(self, dosage):
        return self.rng.binomial(1, dosage / 2)

    @property
    def genotypes(self):
        return Genotypes.from_dosage([*self.dosage.values()], self.dosage, threads=1)

    def rows(self):
        return rows_of(self.genotypes, self.labels)


@pytest.mark.parametrize(
    "options",
    [
        {"seed": 1},
        {"seed": 2, "drift": 0.05},
        {"seed": 3, "missing": 0.4},
        {"seed": 4, "duplicates": 0.5, "drift": 0.2},
        {"seed": 5, "genotyping_error": 0.005},
        {"seed": 6, "ploidy": 4},
        {"seed": 7, "dominant": True, "drift": 0.2},
        {"seed": 8, "mislabelled": 0.2},
    ],
    ids=str,
)
def test_planted_errors_hybrids_and_duplicates_are_found(options):
    planted = make_collection(300, 4000, 6, hybrids=0.03, **options)
    rows = rows_of(planted.genotypes, planted.labels)
    wrong, hybrids = with_status(rows, "misclassified"), rows["hybrid_of"].dropna()
    assert f1(wrong, planted.mislabelled) >= 0.9
    assert f1(hybrids.index, planted.hybrids) >= 0.9
    copies = {*planted.duplicates, *planted.duplicates.values()}
    assert f1(rows["duplicate_group"].dropna().index, copies) >= 0.9
    assert all(rows["suggested"][k] == planted.species[k] for k in wrong & {*planted.mislabelled})
    parents = {name: " x ".join(sorted(pair)) for name, pair in planted.hybrids.items()}
    assert f1(set(hybrids.items()), set(parents.items())) >= 0.8


def test_a_clean_collection_is_confirmed():
    result = audit((bank := Bank()).genotypes, bank.labels)
    assert set(result.accessions["status"]) == {"confirmed"}
    assert result.duplicates.empty
    assert result.inseparable.empty


def test_the_table_ranks_suspects_and_keeps_the_papers_calls():
    bank = Bank()
    wrong, unlabelled = bank.members(0)[:2]
    bank.labels[wrong] = bank.species[1]
    del bank.labels[unlabelled]
    table = audit(bank.genotypes, bank.labels).accessions
    first = ["sample", "label", "status", "suggested", "p_wrong", "hybrid_of", "duplicate_group"]
    assert list(table.columns[:7]) == first
    assert list(table.loc[0, first[:4]]) == [
        wrong,
        bank.species[1],
        "misclassified",
        bank.species[0],
    ]
    assert set(table.loc[0, ["3nn", "1nn", "nj", "rf", "nb"]]) == {bank.species[0]}
    assert bank.species[0] in table["reason"][0]
    assert table["p_wrong"].dropna().is_monotonic_decreasing
    last = table.iloc[-1]
    assert list(last[["sample", "status", "suggested"]]) == [
        unlabelled,
        "no_label",
        bank.species[0],
    ]


def test_p_wrong_is_calibrated_where_the_markers_are_weak():
    chances, truths = [], []
    for seed in range(4):
        planted = make_collection(400, 60, 5, mislabelled=0.15, hybrids=0, seed=seed)
        rows = rows_of(planted.genotypes, planted.labels).dropna(subset="p_wrong")
        chances += [*rows["p_wrong"]]
        truths += [*rows.index.isin(planted.mislabelled)]
    table = pd.DataFrame({"chance": chances, "wrong": truths})
    bins = table.groupby(np.digitize(chances, [0.05, 0.5, 0.9]))
    assert bins.size().min() > 30
    assert np.abs(bins["chance"].mean() - bins["wrong"].mean()).max() < 0.12


def test_copies_of_a_wrong_label_do_not_confirm_it():
    bank = Bank()
    original = bank.members(0)[0]
    bank.labels[original] = bank.species[1]
    for copy in "abc":
        bank.add(copy, bank.miscalled(original, 0.002), bank.species[1])
    rows = bank.rows()
    assert with_status(rows, "misclassified") == {original, *"abc"}
    assert rows["3nn"][original] == bank.species[1]
    assert not rows["duplicate_conflict"].any()


def test_conflicting_labels_in_a_group_are_flagged():
    bank = Bank()
    original = bank.members(0)[0]
    bank.add("copy", bank.miscalled(original, 0.005), bank.species[2])
    result = audit(bank.genotypes, bank.labels)
    group = result.duplicates.set_index("sample")
    assert group["status"].to_dict() == {original: "confirmed", "copy": "misclassified"}
    assert group["conflict"].all()
    assert original in result.accessions["reason"][0]


def test_an_inbred_species_is_not_one_group_of_duplicates():
    bank = Bank(n_markers=5000)
    founder = bank.take(bank.members(0)[0]) // 2 * 2
    varies = bank.rng.random(len(founder)) < 0.02
    for line in range(30):
        flipped = varies & (bank.rng.random(len(founder)) < 0.3)
        bank.add(f"line{line}", np.where(flipped, 2 - founder, founder), "inbred")
    bank.add("copy", bank.dosage["line0"], "inbred")
    assert set(bank.rows()["duplicate_group"].dropna().index) == {"line0", "copy"}


@pytest.mark.parametrize("kind", ["F1", "backcross", "inbred line", "unlabelled F1"])
def test_a_cross_is_flagged_with_its_parents_and_not_renamed(kind):
    bank = Bank(160, 5000)
    mother, again, father = map(bank.take, [*bank.members(0)[:2], bank.members(2)[0]])
    cross = bank.gamete(mother) + bank.gamete(father)
    if kind == "backcross":
        cross = bank.gamete(cross) + bank.gamete(again)
    if kind == "inbred line":
        cross = 2 * bank.gamete(cross)
    bank.add("cross", cross, None if kind == "unlabelled F1" else bank.species[0])
    rows = bank.rows()
    assert rows["hybrid_of"].dropna().to_dict() == {"cross": " x ".join(bank.species[0:3:2])}
    assert rows["status"]["cross"] == ("no_label" if kind == "unlabelled F1" else "doubtful")
    assert pd.isna(rows["suggested"]["cross"])


def test_the_only_accession_of_a_species_is_unverifiable_even_with_a_copy():
    bank = Bank()
    only, *others = bank.members(3)
    for sample in others:
        bank.take(sample)
    assert with_status(bank.rows(), "unverifiable") == {only}
    bank.add("copy", bank.dosage[only], bank.species[3])
    rows = bank.rows()
    assert with_status(rows, "unverifiable") == {only, "copy"}
    assert pd.isna(rows["p_wrong"][only])


@pytest.mark.parametrize("stranger", ["absent species", "noise"])
def test_a_sample_far_from_everything_is_said_to_be_so(stranger):
    bank = Bank(n_markers=5000, drift=0.4, seed=1)
    dosage, *_ = map(bank.take, bank.members(3))
    if stranger == "noise":
        dosage = bank.rng.integers(3, size=len(dosage))
    bank.add("stranger", dosage, bank.species[0])
    rows = bank.rows()
    assert list(rows.index[rows["far_from_all"]]) == ["stranger"] == [rows.index[0]]
    assert rows["status"]["stranger"] == "doubtful"
    assert pd.isna(rows["suggested"]["stranger"])


def test_noise_is_no_hybrid_and_hides_none():
    for seed in range(4):
        bank = Bank(60, 2000, isolation=0.3, seed=seed)
        mother, father = (bank.take(bank.members(k)[0]) for k in (0, 2))
        bank.add("cross", bank.gamete(mother) + bank.gamete(father), bank.species[0])
        for k in (0, 1):
            bank.add(f"noise{k}", bank.rng.integers(3, size=2000), bank.species[k])
        rows = bank.rows()
        assert set(rows["hybrid_of"].dropna().index) == {"cross"}
        assert set(rows.index[rows["far_from_all"]]) == {"noise0", "noise1"}


def bank_with_a_species_between_two(label):
    bank = Bank(160, 5000, isolation=0.3)
    means = [np.mean([bank.dosage[k] for k in bank.members(code)], axis=0) for code in (0, 2)]
    bank.add("between", 2 * bank.gamete(np.mean(means, axis=0)), label)
    return bank


def test_a_lone_species_between_two_others_is_no_hybrid():
    row = bank_with_a_species_between_two("Lone").rows().loc["between"]
    assert row["status"] == "unverifiable"
    assert pd.isna(row["hybrid_of"])
    assert "stands apart" in row["reason"]
    row = bank_with_a_species_between_two(None).rows().loc["between"]
    assert "lacks the heterozygosity" in row["reason"]


def test_a_misspelt_name_is_pointed_out_and_casts_no_doubt_on_relatives():
    bank = Bank()
    mother = bank.members(0)[0]
    other = bank.dosage[bank.members(0)[1]]
    bank.add("sib", np.where(bank.rng.random(2000) < 0.7, bank.dosage[mother], other), "Typo")
    rows = bank.rows()
    assert set(rows.index) - with_status(rows, "confirmed") == {"sib"}
    assert "misspelt" in rows["reason"]["sib"]


def test_an_unlabelled_sample_outside_every_range_gets_no_name_as_in_assign():
    bank = Bank(isolation=0.1)
    original = bank.members(0)[0]
    new = Genotypes.from_dosage([bank.miscalled(original, 0.2), bank.take(original)], "ab")
    named = pgrfast.assign(new, bank.genotypes, bank.labels).accessions.set_index("sample")
    for name, dosage in zip("ab", new.to_dosage(), strict=True):
        bank.add(name, dosage, None)
    rows = bank.rows().loc[["a", "b"]]
    assert rows["suggested"].dropna().to_dict() == {"b": bank.species[0]}
    assert named["suggested"].dropna().to_dict() == {"b": bank.species[0]}


def test_poorly_called_samples_are_set_aside_and_are_nobodys_neighbour():
    bank = Bank()
    everyone = np.array([*bank.dosage.values()])
    bank.add("empty", np.full(2000, np.nan), bank.species[0])
    bank.add("sparse", np.where(np.arange(2000) < 100, everyone[0], np.nan), bank.species[1])
    agreed = everyone.mean(axis=0) < np.quantile(everyone.mean(axis=0), 0.4)
    bank.add("bland", np.where(agreed, 0, np.nan), bank.species[2])
    rows = bank.rows()
    poor = with_status(rows, "low_quality")
    assert poor == {"empty", "sparse", "bland"} == set(rows.index) - with_status(rows, "confirmed")
    assert not rows["nearest"].isin(poor).any()


def test_inseparable_species_are_reported_once_as_a_pair():
    bank = Bank(200)
    for sample in bank.members(0)[::2]:
        bank.labels[sample] = "Twin"
    result = audit(bank.genotypes, bank.labels)
    assert result.inseparable[["species", "other"]].to_numpy().tolist() == [
        [bank.species[0], "Twin"]
    ]
    assert set(result.accessions["status"]) == {"confirmed"}


def test_duplicates_named_for_an_inseparable_pair_are_not_renamed():
    bank = Bank(200)
    for sample in bank.members(0)[::2]:
        bank.labels[sample] = "Twin"
    original = bank.members(0)[0]
    bank.add("copy", bank.dosage[original], "Twin")
    rows = bank.rows()
    assert not with_status(rows, "misclassified")
    (doubted,) = with_status(rows, "doubtful")
    assert doubted in (original, "copy")
    assert "hardly separate" in rows["reason"][doubted]


def test_results_depend_on_no_order_and_not_on_threads():
    planted = make_collection(600, 150, 6, seed=1)  # few markers make many ties
    order = np.random.default_rng(0).permutation(600)
    one = audit(planted.genotypes, planted.labels)
    other = audit(planted.genotypes.select(order), dict(reversed(planted.labels.items())), 3)
    for table in ("accessions", "duplicates", "inseparable"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(other, table), check_exact=True)


def test_a_large_collection_is_judged_by_a_part_of_itself(monkeypatch):
    monkeypatch.setattr(rule, "MAX_REFERENCES", 120)
    planted = make_collection(500, 2000, 8, skew=2, hybrids=0, drift=0.2)
    rows = rows_of(planted.genotypes, planted.labels)
    assert f1(with_status(rows, "misclassified"), planted.mislabelled) >= 0.9


@pytest.mark.parametrize(("shape", "least"), [((300, 200, 8), 0.75), ((800, 800, 200), 0.6)])
def test_few_markers_or_many_species(shape, least):
    planted = make_collection(*shape, hybrids=0, drift=0.2, skew=0.5)
    rows = rows_of(planted.genotypes, planted.labels)
    assert f1(with_status(rows, "misclassified"), planted.mislabelled) >= least


def test_two_accessions_of_each_species_vouch_for_each_other():
    planted = make_collection(200, 1500, 20, **NOTHING_PLANTED, drift=0.15, skew=0)
    pairs = pd.Series(planted.labels).groupby(planted.labels).head(2).sort_values()
    labels = {**pairs, pairs.index[0]: pairs.iloc[-1]}
    rows = rows_of(planted.genotypes.select(pairs.index), labels)
    assert with_status(rows, "misclassified") <= {pairs.index[0]} == {rows.index[0]}


def test_microsatellites(tmp_path):
    rng = np.random.default_rng(0)
    lines, labels = ["title", *(f"locus{k}" for k in range(25)), "Pop"], {}
    for species in "ABC":
        frequencies = rng.dirichlet(np.full(8, 0.4), 25)
        for k in range(25):
            calls = ("{:03}{:03}".format(*100 + 2 * rng.choice(8, 2, p=f)) for f in frequencies)
            lines.append(f"{species}{k}, {' '.join(calls)}")
            labels[f"{species}{k}"] = species
    (tmp_path / "ssr.gen").write_text("\n".join(lines) + "\n")
    rows = rows_of(pgrfast.read(tmp_path / "ssr.gen"), {**labels, "A0": "B"})
    assert rows["suggested"].dropna().to_dict() == {"A0": "A"}


@pytest.mark.parametrize("labels", ["aaaaaa", "abcdef"])
def test_labels_that_nothing_can_check(labels):
    genotypes = Genotypes.from_dosage(np.random.default_rng(0).integers(3, size=(6, 50)))
    result = audit(genotypes, dict(zip(genotypes.samples, labels, strict=True)))
    assert set(result.accessions["status"]) == {"unverifiable"}
    assert result.headline == "None of the 6 accessions could be checked"
    page = audit_files(result)["report.html"]
    assert "Verify 6 accessions" in page
    assert "Every label agrees" not in page


def test_identical_samples_rename_nobody():
    genotypes = Genotypes.from_dosage(np.ones((12, 1000)))
    result = audit(genotypes, dict(zip(genotypes.samples, "ab" * 6, strict=True)))
    assert "misclassified" not in set(result.accessions["status"])
    assert len(result.duplicates) == 12


@pytest.mark.filterwarnings("error")
def test_tiny_and_odd_collections_get_a_sound_table():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        n, markers = rng.integers(3, 25), rng.choice([1, 3, 20, 200])
        dosage = rng.integers(-(seed % 2), 3, (rng.integers(1, n + 1), markers))
        dosage[:, 0] = np.abs(dosage[:, 0])
        genotypes = Genotypes.from_dosage(dosage[rng.integers(len(dosage), size=n)])
        labels = rng.choice(list("abcde")[: seed % 5 + 1], n - rng.integers(n // 2))
        rows = rows_of(genotypes, dict(zip(genotypes.samples, labels, strict=False)))
        judged = rows[rows["status"].isin(["confirmed", "doubtful", "misclassified"])]
        assert len(rows) == n
        assert judged["p_wrong"].between(0, 1).all()
        assert (rows["p_wrong"][rows["status"] == "misclassified"] >= 0.5).all()


def test_too_few_samples_and_too_many_labels_are_refused():
    with pytest.raises(InputError, match="3 or more samples"):
        audit(Genotypes.from_dosage([[0, 1], [2, 1]]), {"0": "a", "1": "b"})
    many = Genotypes.from_dosage(np.zeros((rule.MAX_SPECIES + 1, 2)))
    with pytest.raises(LimitError, match="--label-column"):
        audit(many, {sample: f"label {sample}" for sample in many.samples})


def test_the_rule_is_a_method_of_classify():
    bank = Bank()
    truth = dict(bank.labels)
    bank.labels[bank.members(0)[0]] = bank.species[1]
    del bank.labels[bank.members(2)[0]]
    bank.add("empty", np.full(2000, np.nan), bank.species[0])
    calls = pgrfast.classify(bank.genotypes, bank.labels, method="audit").set_index("sample")
    assert calls["predicted"].dropna().to_dict() == truth


def test_the_rule_is_a_method_of_the_species_study():
    bank = Bank(60, 1000)
    study = pgrfast.simulate_species(bank.genotypes, bank.labels, method="audit,1nn", replicates=3)
    accuracy = study.summary.groupby("method")["accuracy"].mean()
    assert accuracy["audit"] > accuracy["1nn"]


def test_a_changed_kingfisher_label_heads_the_list(real_data):
    genotypes = pgrfast.read(real_data / "kingfisher-rad/todi.unlinked.85.vcf.gz")
    labels = dict(pgrfast.read_labels(real_data / "kingfisher-rad/labels.csv"))
    assert not with_status(rows_of(genotypes, labels), "misclassified")
    for species in sorted(set(labels.values()) - {"T_tristrami"}):  # some of that are sanctus-like
        sample = next(name for name, label in labels.items() if label == species)
        changed = "T_chloris" if species != "T_chloris" else "T_sanctus"
        first = rows_of(genotypes, {**labels, sample: changed}).head(3)
        assert first["suggested"][sample] == species


def test_noise_among_kingfishers_is_no_hybrid(real_data):
    genotypes = pgrfast.read(real_data / "kingfisher-rad/todi.unlinked.85.vcf.gz")
    labels = dict(pgrfast.read_labels(real_data / "kingfisher-rad/labels.csv"))
    noise = np.random.default_rng(0).integers(3, size=(3, genotypes.shape[1]))
    noisy = Genotypes.from_dosage([*genotypes.to_dosage(), *noise], [*genotypes.samples, *"abc"])
    rows = rows_of(noisy, {**labels, "a": "T_sordidus", "b": "T_chloris"})
    assert set(rows.index[rows["far_from_all"]]) == set("abc")
    assert rows["hybrid_of"].isna().all()
