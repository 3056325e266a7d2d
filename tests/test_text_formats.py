"""HapMap, PLINK text, DArT, Genetix, Genepop and STRUCTURE, and the public panels."""

import gzip
import re
from functools import partial

import numpy as np
import pytest
import text_writers as write
from text_writers import assert_same_calls, make_panel

import pgrfast
from pgrfast.datasets import write_bed, write_vcf
from pgrfast.errors import InputError
from pgrfast.io import streams

WRITERS = {
    "hapmap": write.hapmap,
    "hapmap, one letter": partial(write.hapmap, spellings=[*"ARGN"]),
    "hapmap, spaces": partial(write.hapmap, separator=" "),
    "hapmap, semicolons": partial(write.hapmap, separator=";"),
    "table, dosage in HapMap's columns": partial(write.hapmap, spellings=[*"012", "NA"]),
    "ped": write.ped,
    "ped, tabs": lambda panel: write.ped(panel).replace(" ", "\t"),
    "raw": write.raw,
    "dart, one row": write.dart_one_row,
    "dart, one row, no stars": partial(write.dart_one_row, stars=0),
    "dart, two rows": write.dart_two_row,
    "dart, two rows, semicolons": lambda panel: write.dart_two_row(panel).replace(",", ";"),
    "genetix": write.genetix,
    "genetix, tabs": lambda panel: re.sub(r" (?=\d{6})", "\t", write.genetix(panel)),
    "genepop": write.genepop,
    "genepop, loci on one line": partial(write.genepop, between_loci=", "),
    "genepop, six digits": partial(
        write.genepop, spellings=["098098", "124098", "124124", "000000"]
    ),
    "genepop, named populations": lambda panel: write.genepop(panel).replace("Pop", "POP a"),
    "genepop, from Excel": partial(write.genepop, spellings=["101", "102", "202", "0"]),
    "genepop, sizes from Excel": partial(
        write.genepop, spellings=["98098", "98124", "124124", "0"]
    ),
    "genepop, wrapped": lambda panel: re.sub(r"(( \d{4}){7})", "\\1\n", write.genepop(panel)),
    "structure": write.structure,
    "structure, 0 missing": partial(write.structure, alleles=("1", "3", "0")),
    "structure, 0 an allele": partial(write.structure, alleles=("0", "1", "-9")),
    "structure, ipyrad": lambda panel: re.sub(
        r"(?m)^(\S+)\t\d", "\\1\t\t\t\t", write.structure(panel, names=False).replace(" ", "\t")
    ),
    "structure, one row": partial(write.structure, one_row=True),
}


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="calls", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return pgrfast.read(tmp_path / name, **options)

    return read_content


@pytest.fixture
def panel():
    return make_panel()


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_calls_and_distances(read, panel, form):
    g = read(WRITERS[form](panel))
    assert g.provenance.format == form.split(",")[0]
    assert_same_calls(g, panel)
    direct = pgrfast.Genotypes.from_dosage(panel.dosage)
    for metric in ("ibs", "mismatch", "euclidean"):
        np.testing.assert_array_equal(pgrfast.distance(g, metric), pgrfast.distance(direct, metric))


@pytest.mark.parametrize("form", WRITERS)
def test_windows_gzip_and_small_chunks_change_nothing(read, panel, monkeypatch, form):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 333)
    panel.samples[1] = "Müller×Öl"
    text = WRITERS[form](panel).replace("\n", "\r\n") + "\r\n"
    for encoding in ("cp1252", "utf-8-sig", "utf-16"):
        assert_same_calls(read(gzip.compress(text.encode(encoding)), threads=2), panel)


@pytest.mark.parametrize("form", WRITERS)
def test_a_file_cut_inside_its_last_row_is_refused(read, panel, form):
    with pytest.raises(InputError, match=r"calls, line \d+: "):
        read(WRITERS[form](panel)[:-14])


@pytest.mark.parametrize("form", ["ped", "raw", "genetix"])
def test_named_groups(read, panel, form):
    assert list(read(WRITERS[form](panel)).groups) == panel.groups


def test_numbered_groups(read, panel):
    assert read(write.genepop(panel)).groups[::8] == ("Pop1", "Pop2", "Pop3")
    assert read(write.structure(panel)).groups[::8] == ("1", "2", "3")


@pytest.mark.parametrize("write_report", [write.hapmap, partial(write.dart_one_row, stars=0)])
def test_a_report_edited_in_a_spreadsheet(read, panel, write_report):
    text = write_report(panel).replace("\t", ",").replace("RepAvg", "Rep Avg")
    header = text.partition("\n")[0]
    g = read(f"{text}{header}\nTotal{',7' * header.count(',')}\n")
    assert_same_calls(g, panel)
    assert g.provenance.dropped == {"rows of other data": 2}
    with pytest.raises(InputError, match="no rows of calls"):
        read(header + "\n")


class TestHapMap:
    def test_positions_as_r_writes_them(self, read, panel):
        g = read(write.hapmap(panel).replace("\t100\t", "\t1e+02\t"))
        assert g.sites.positions.tolist() == list(range(10, 410, 10))

    def test_alleles_come_from_the_column_and_from_the_calls(self, read):
        rows = [
            ("T/C", "TT CC CA NN"),
            ("+/-", "+ - 0 N"),
            ("A/G", "AA -- GG XX"),
            ("A/-", "AA A- -- NN"),
        ]
        text = f"{write.HAPMAP_COLUMNS} a b c d\n"
        text += "".join(f"m {alleles} 1 5 + {'NA ' * 6}{calls}\n" for alleles, calls in rows)
        g = read(text)
        assert g.sites.alleles == [("T", "C", "A"), ("+", "-"), ("A", "G"), ("A", "-")]
        expected = [[0, 2, 2, -1], [0, 2, 1, -1], [0, -1, 2, -1], [0, 1, 2, -1]]
        assert np.nan_to_num(g.to_dosage().T, nan=-1).tolist() == expected

    def test_an_unknown_call_names_its_line_and_sample(self, read, panel):
        lines = write.hapmap(panel).splitlines()
        lines[30] = lines[30][:-2] + "AJ"
        with pytest.raises(InputError, match="line 31: 'AJ' in column 'Q023x'"):
            read("\n".join(lines))


class TestPlink:
    @pytest.mark.parametrize(
        "recode",
        ["ped", "ped tab", "ped 12", "compound-genotypes", "transpose", "structure", "A", "AD",
         "A-transpose", "A include-alt"],
    )  # fmt: skip
    def test_plinks_own_exports(self, tmp_path, outside, recode):
        g = pgrfast.datasets.make_collection(30, 60, n_species=3).genotypes
        write_bed(g, tmp_path / "in.bed")
        options = ["--bfile", tmp_path / "in", "--recode", *recode.split(), "--out", tmp_path / "x"]
        outside("plink1.9", *options)
        (path,) = (
            p for p in tmp_path.glob("x.*") if p.suffix not in (".log", ".map", ".nosex", ".tfam")
        )
        exported = pgrfast.read(path)
        assert exported.markers == g.markers
        np.testing.assert_array_equal(pgrfast.distance(exported), pgrfast.distance(g))

    def test_the_map_names_the_markers_and_must_fit(self, read, tmp_path, panel):
        (tmp_path / "p.map").write_text(write.ped_map(panel))
        assert read(write.ped(panel), "p.ped").markers == tuple(panel.markers)
        (tmp_path / "p.map").write_text(write.ped_map(panel) + "1 more 0 5\n")
        with pytest.raises(InputError, match=r"41 markers.*one export"):
            read(write.ped(panel), "p.ped")


class TestDart:
    def test_inbred_lines_in_one_row_show_no_2(self, read, panel):
        panel.dosage[panel.dosage == 1] = 2
        assert_same_calls(read(write.dart_one_row(panel)), panel)

    def test_silicodart_is_dominant(self, read):
        panel = make_panel(ploidy=1)
        g = read(write.silicodart(panel))
        assert_same_calls(g, panel)
        assert all(coding.dominant for coding in g.backing.codings)

    def test_impossible_pairs_are_missing_and_counted(self, read):
        g = read("AlleleID,SNP,RepAvg,a,b,c,d\nx,,1,0,-,1,-\ny,5:A>G,1,0,1,1,-\n")
        assert np.nan_to_num(g.to_dosage().ravel(), nan=-1).tolist() == [-1, -1, 1, -1]
        assert g.provenance.dropped == {"half calls": 2}

    @pytest.mark.parametrize("missing", [0, 0.1])
    def test_a_report_rewritten_as_dosage_is_not_misread(self, read, missing):
        panel = make_panel(200, missing=missing)
        panel.dosage[:150, ::2] = np.minimum(panel.dosage[:150, ::2], 0)
        panel.dosage[panel.dosage == 2] = 0
        text = write.dart_one_row(panel, ["0", "1", "2", "NA"])
        with pytest.raises(InputError, match="--coding dart or --coding dosage"):
            read(text)
        assert_same_calls(read(text, coding="dosage"), panel)

    @pytest.mark.parametrize("lost", [4, 5, 40])
    def test_a_lost_row_is_noticed(self, read, panel, lost):
        lines = write.dart_two_row(panel).splitlines(keepends=True)
        with pytest.raises(InputError, match="not the two alleles of one SNP"):
            read("".join(lines[:lost] + lines[lost + 1 :]))

    def test_read_counts_are_refused(self, read, panel):
        with pytest.raises(InputError, match="read counts"):
            read(write.dart_two_row(panel).replace(",1,0,", ",31,0,"))
        with pytest.raises(InputError, match="MADC"):
            read("AlleleID,CloneID,AlleleSequence,a\nx|Ref,x,AC,12\nx|Alt,x,AG,3\n")


class TestPopulationFormats:
    def test_genetix_names_may_hold_spaces(self, read, panel):
        panel.samples[2] = "PI 12 b"
        assert_same_calls(read(write.genetix(panel)), panel)

    def test_genetix_counts_must_hold(self, read, panel):
        text = write.genetix(panel)
        with pytest.raises(InputError, match="more samples than the counts"):
            read(text + text.splitlines()[-1])
        with pytest.raises(InputError, match="ends where a sample should follow"):
            read(text[: text.rindex("\n", 0, -1)])

    def test_genetix_bands(self, read):
        panel = make_panel(ploidy=1)
        g = read(write.genetix(panel, ["001001", "002002", "000000"]), coding="bands")
        assert_same_calls(g, panel)
        assert all(coding.dominant for coding in g.backing.codings)

    def test_genepop_loci_differ_in_width_and_ploidy(self, read):
        g = read("Title\nfirst locus, b, c\npOP\nPop3_1, 0102 001001 01\nx y, 0200 002001 02\n")
        assert (g.samples, g.markers) == (("Pop3_1", "x y"), ("first locus", "b", "c"))
        assert pgrfast.distance(g)[0, 1] == pytest.approx((0.5 + 1) / 2)
        assert g.provenance.dropped == {"half calls": 1}

    def test_genepop_with_more_loci_than_are_sampled(self, read):
        panel = make_panel(6, 900)
        panel.dosage[:3] = [[0], [1], [2]]
        assert_same_calls(read(write.genepop(panel)), panel)

    @pytest.mark.parametrize("one_row", [False, True])
    def test_structure_needs_its_columns_described(self, read, tmp_path, panel, one_row):
        text = write.structure(panel, one_row, names=False, alleles=("1", "2", "-9"))
        with pytest.raises(InputError, match="--first-call-column"):
            read(text, "p.str")
        assert_same_calls(read(text, "p.str", first_call_column=3), panel)
        settings = {"LABEL": 1, "POPDATA": 1, "MISSING": 7, "ONEROWPERIND": int(one_row)}
        lines = [f"#define {key} {value} // a comment\n" for key, value in settings.items()]
        (tmp_path / "mainparams").write_text("".join(lines))
        assert_same_calls(read(text.replace("-9", "7"), "p.str"), panel)

    def test_structure_with_mixed_ploidy(self, read):
        copies = {"a": ["1 5", "1 5", "1 6", "2 6"], "b": ["1 5", "2 6", "-9 -9", "-9 -9"]}
        g = read("x y\n" + "".join(f"{s} {row}\n" for s, rows in copies.items() for row in rows))
        assert pgrfast.distance(g)[0, 1] == pytest.approx(0.25 / 2)

    def test_structure_with_recessive_alleles(self, read):
        g = read("x y z\n0 0 0\na 1 0 1\na 1 0 -9\nb 0 1 -9\nb 0 1 -9\n")
        assert np.nan_to_num(g.to_dosage(), nan=-1).tolist() == [[1, 0, 1], [0, 1, -1]]

    def test_structure_with_a_lost_row(self, read, panel):
        lines = write.structure(panel).splitlines(keepends=True)
        with pytest.raises(InputError, match="line 11: 'Q004x' should have 2 rows"):
            read("".join(lines[:9] + lines[10:]))


def test_text_equals_vcf_on_a_simulated_tetraploid_collection(read, tmp_path):
    g = pgrfast.datasets.make_collection(30, 80, n_species=3, ploidy=4).genotypes
    write_vcf(g, tmp_path / "p.vcf")
    dosage = np.nan_to_num(g.to_dosage(), nan=-1).astype(int)
    panel = write.Panel(dosage, list(g.samples), list(g.markers), [])
    rows = write.table_rows(panel, ["TTTT", "TTCT", "CTCT", "CCCT", "CCCC", "NA"], "columns", "SNP")
    from_vcf = pgrfast.distance(pgrfast.read(tmp_path / "p.vcf"))
    np.testing.assert_array_equal(pgrfast.distance(read(write.delimited(rows))), from_vcf)


@pytest.mark.parametrize(
    ("name", "shape", "missing"),
    [
        ("bunias-aflp/bunias_orientalis.csv", (88, 210), 6.8),
        ("kingfisher-rad/todi.unlinked.85.vcf.gz", (83, 1892), 8.1),
        ("rice-44k/UNL.bed", (374, 36901), 4.3),
        ("maize-282/mdp_genotype.hmp.txt.gz", (281, 3093), 3.6),
        ("potato-solcap/TableS1.csv.gz", (221, 3522), 7.5),
        ("sunflower-baute/germplasm.freebayes.80.1.tab.gz", (290, 4644), 9.2),
        ("turtle-dart/testset_SNPs_2Row.csv", (250, 255), 12.3),
        ("turtle-dart/testset_SilicoDArT.csv", (218, 255), 3.9),
        ("nancycats/nancycats.gtx", (237, 9), 2.3),
    ],
)
def test_public_panels_need_no_options(real_data, name, shape, missing):
    g = pgrfast.read(real_data / name)
    assert (g.shape, round(100 * np.isnan(g.to_dosage()).mean(), 1)) == (shape, missing)


def test_the_three_nancycats_files_give_one_matrix(real_data):
    cats = real_data / "nancycats" / "nancycats"
    genetix = pgrfast.read(cats.with_suffix(".gtx"))
    for suffix, options in ((".str", {"first_call_column": 4}), (".gen", {"rename_repeats": True})):
        with pytest.raises(InputError, match="--" + next(iter(options)).replace("_", "-")):
            pgrfast.read(cats.with_suffix(suffix))
        g = pgrfast.read(cats.with_suffix(suffix), **options)
        np.testing.assert_array_equal(by_colony(g), by_colony(genetix))


def by_colony(g):
    """The files list one colony's cats in different places, and Genepop's cats have no names."""
    return pgrfast.distance(g.select(samples=np.argsort(g.groups, kind="stable")))
