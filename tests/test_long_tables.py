"""Tables with a row per call."""

import gzip

import numpy as np
import pytest
from text_writers import assert_same_calls, delimited, make_panel

import pgrfast
from pgrfast.errors import InputError
from pgrfast.io.text import long_table

# The text above the header, the header, a row, and the calls from dosage 0 to missing.
FORMS = {
    "GenomeStudio": (
        "[Header]\nGSGT Version\t2.0\nNum SNPs\t40\n[Data]\n",
        "SNP Name\tSample ID\tAllele1 - Top\tAllele2 - Top\tAllele1 - AB\tAllele2 - AB\tGC Score",
        "{marker}\t{sample}\t{call}\tA\tB\t0.9",
        ["A\tA", "A\tG", "G\tG", "-\t-"],
    ),
    "GeneMapper": (
        "",
        "Sample File\tSample Name\tMarker\tAllele 1\tAllele 2\tAllele 3\tHeight 1",
        "a.fsa\t{sample}\t{marker}\t{call}\t\t5018\t",
        ["98\t", "98\t124", "124\t", "\t"],
    ),
    "KASP": (
        "",
        "MasterWell;Call;X;Y;SNPID;SubjectID",
        "A01;{call};0,3;1,2;{marker};{sample}",
        ["A:A", "G:A", "G:G", "Uncallable"],
    ),
    "dosage": ("", "id marker dosage", "{sample} {marker} {call}", [*"012", "NA"]),
}


@pytest.fixture
def read(tmp_path):
    def read_content(content, **options):
        (tmp_path / "calls").write_bytes(content.encode() if isinstance(content, str) else content)
        return pgrfast.read(tmp_path / "calls", **options)

    return read_content


@pytest.mark.parametrize("by_marker", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_in_either_order(read, monkeypatch, form, by_marker):
    monkeypatch.setattr(long_table, "_ROWS_AT_ONCE", 333)
    panel = make_panel()
    panel.samples[:3] = ["007", "NA", "Öl"]
    above, header, row, spellings = FORMS[form]
    rows = np.array(
        [
            [
                row.format(sample=sample, marker=marker, call=call)
                for marker, call in zip(panel.markers, calls, strict=True)
            ]
            for sample, calls in zip(panel.samples, panel.spelled(spellings), strict=True)
        ]
    )
    text = above + "\n".join([header, *(rows.T if by_marker else rows).ravel(), "", ""])
    for content in (text, gzip.compress(text.replace("\n", "\r\n").encode("cp1252"))):
        g = read(content)
        assert_same_calls(g, panel)
        assert (g.provenance.format, g.markers) == ("long", tuple(panel.markers))


ROWS = [["sample", "marker", "genotype"], ["a", "x", "AA"], ["a", "y", "CT"], ["b", "x", "AG"]]


def test_absent_rows_are_missing_and_repeats_may_agree(read):
    g = read(delimited([*ROWS, ROWS[1], ["b", "x", "--"]]))
    assert np.nan_to_num(g.to_dosage(), nan=-1).tolist() == [[0, 1], [1, -1]]


def test_the_label_table_tells_which_column_names_the_samples(read):
    rows = [[f"chip{k // 3}" if k else "Sample ID", *row] for k, row in enumerate(ROWS)]
    assert read(delimited(rows), known_samples=["A", "B"]).samples == ("a", "b")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["a", "x", "GG"], "sample 'a' has two different calls at marker 'x'"),
        (["b", "y", "CQ"], "line 5: 'CQ' is no call"),
        (["", "y", "CC"], "line 5: this call lacks its sample"),
    ],
)
def test_bad_rows(read, row, message):
    with pytest.raises(InputError, match=message):
        read(delimited([*ROWS, row]))
