"""One small panel, and writers that put it in every text format."""

import csv
import io
from dataclasses import dataclass

import numpy as np

HAPMAP_COLUMNS = "rs# alleles chrom pos strand assembly# center protLSID assayLSID panelLSID QCcode"


@dataclass
class Panel:
    dosage: np.ndarray  # samples x markers; -1 is missing
    samples: list[str]
    markers: list[str]
    groups: list[str]

    def spelled(self, spellings):
        """The calls as text. `spellings` start with that of dosage 0, and end with no call."""
        return np.array(spellings)[self.dosage].tolist()

    def by_marker(self, spellings):
        return np.array(spellings)[self.dosage.T].tolist()


def make_panel(n_samples=24, n_markers=40, ploidy=2, seed=0, missing=0.1):
    rng = np.random.default_rng(seed)
    dosage = rng.integers(0, ploidy + 1, (n_samples, n_markers))
    dosage[rng.random(dosage.shape) < missing] = -1
    samples = [f"Q{k:03}x" for k in range(n_samples)]
    groups = [("wild", "crop", "weedy")[3 * k // n_samples] for k in range(n_samples)]
    return Panel(dosage, samples, [f"z{k}q" for k in range(n_markers)], groups)


def delimited(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def table_rows(panel, spellings, samples_in="rows", corner="id"):
    rows = [[corner, *panel.markers]]
    rows += [
        [name, *row] for name, row in zip(panel.samples, panel.spelled(spellings), strict=True)
    ]
    return rows if samples_in == "rows" else [list(row) for row in zip(*rows, strict=True)]


def hapmap(panel, spellings=("AA", "AG", "GG", "NN"), separator="\t"):
    rows = [[*HAPMAP_COLUMNS.split(), *panel.samples]]
    for k, calls in enumerate(panel.by_marker(spellings)):
        rows.append([panel.markers[k], "A/G", "1H", 10 * k + 10, "+", *["NA"] * 6, *calls])
    return delimited(rows, separator)


def _plink_rows(panel, spellings):
    rows = zip(panel.groups, panel.samples, panel.spelled(spellings), strict=True)
    return "".join(f"{group} {name} 0 0 0 -9 {' '.join(calls)}\n" for group, name, calls in rows)


def ped(panel, spellings=("A A", "G A", "G G", "0 0")):
    return _plink_rows(panel, spellings)


def ped_map(panel):
    return "".join(f"1\t{name}\t0\t{10 * k + 10}\n" for k, name in enumerate(panel.markers))


def raw(panel):
    names = " ".join(f"{name}_G" for name in panel.markers)
    return f"FID IID PAT MAT SEX PHENOTYPE {names}\n" + _plink_rows(panel, ["0", "1", "2", "NA"])


def _dart(panel, headings, rows, stars):
    star_row = ["*"] * len(headings) + [f"A{k}" for k in range(len(panel.samples))]
    return delimited([*[star_row] * stars, [*headings, *panel.samples], *rows])


_DART_HEADINGS = ["AlleleID", "CloneID", "SNP", "CallRate", "FreqHets", "RepAvg"]


def dart_one_row(panel, spellings=("0", "2", "1", "-"), stars=6):
    shares = (panel.dosage == 1).sum(0) / np.maximum(1, (panel.dosage >= 0).sum(0))
    rows = [
        [f"{k}|F|0-17:A>G-17:A>G", k, "17:A>G", 0.9, round(shares[k], 4), 1, *calls]
        for k, calls in enumerate(panel.by_marker(spellings))
    ]
    return _dart(panel, _DART_HEADINGS, rows, stars)


def dart_two_row(panel, stars=3):
    rows = []
    both = zip(panel.by_marker([*"110-"]), panel.by_marker([*"011-"]), strict=True)
    for k, (reference, other) in enumerate(both):
        rows.append([f"{k}|F|0--17:A>G", k, "", 0.9, 0.3, 1, *reference])
        rows.append([f"{k}|F|0-17:A>G-17:A>G", k, "17:A>G", 0.9, 0.3, 1, *other])
    return _dart(panel, _DART_HEADINGS, rows, stars)


def silicodart(panel):
    rows = [[k, "TGCAG", 0.9, 1, *calls] for k, calls in enumerate(panel.by_marker([*"01-"]))]
    return _dart(panel, ["CloneID", "AlleleSequence", "CallRate", "Reproducibility"], rows, 5)


def _populations(panel, spellings):
    populations = {}
    for group, *sample in zip(panel.groups, panel.samples, panel.spelled(spellings), strict=True):
        populations.setdefault(group, []).append(sample)
    return populations


def genetix(panel, spellings=("098098", "124098", "124124", "000000")):
    populations = _populations(panel, spellings)
    lines = [f"{len(panel.markers)} loci", f"{len(populations)} populations"]
    for name in panel.markers:
        lines += [name, "2 098 124"]
    for group, samples in populations.items():
        lines += [group, str(len(samples))]
        lines += [f"{name:>10} {' '.join(calls)}" for name, calls in samples]
    return "\n".join([*lines, ""])


def genepop(panel, spellings=("0101", "0102", "0202", "0000"), between_loci="\n"):
    lines = ["A made-up panel, for tests", between_loci.join(panel.markers)]
    for samples in _populations(panel, spellings).values():
        lines += ["Pop", *(f"{name} ,  {' '.join(calls)}" for name, calls in samples)]
    return "\n".join([*lines, ""])


def structure(panel, one_row=False, names=True, alleles=("1", "2", "-9")):
    first, second, missing = alleles
    lines = [" ".join(panel.markers)] * names
    forms = [[first, first, second, missing], [first, second, second, missing]]
    forms = [[*map(" ".join, zip(*forms, strict=True))]] if one_row else forms
    copies = [panel.spelled(form) for form in forms]
    for k, name in enumerate(panel.samples):
        number = 1 + list(dict.fromkeys(panel.groups)).index(panel.groups[k])
        lines += [f"{name} {number} {' '.join(copy[k])}" for copy in copies]
    return "\n".join([*lines, ""])


def assert_same_calls(genotypes, panel):
    assert list(genotypes.samples) == panel.samples
    expected = np.where(panel.dosage < 0, np.nan, panel.dosage)
    np.testing.assert_array_equal(genotypes.to_dosage(), expected)
