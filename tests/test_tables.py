"""Plain genotype tables: every coding, layout and way of saving, and what is refused."""

import csv
import gzip
import lzma

import numpy as np
import pytest
from text_writers import assert_same_calls, delimited, make_panel, table_rows

import pgrfast
from pgrfast.cli.genotype_input import GenotypeInput
from pgrfast.cli.label_options import LabelInput, load_labelled
from pgrfast.errors import InputError
from pgrfast.io import scratch, streams
from pgrfast.io.text import spool

DOSAGE = ["0", "1", "2", "NA"]
CODINGS = {
    "dosage": (2, DOSAGE),
    "dosage as floats": (2, ["0.0", "1.0", "2.0", ""]),
    "dosage with decimal commas": (2, ["0,00", "1,00", "2,00", "-9,00"]),
    "dosage, -1 missing": (2, ["0", "1", "2", "-1"]),
    "dosage, 9 missing": (2, ["0", "1", "2", "9"]),
    "centered": (2, ["-1", "0", "1", "NA"]),
    "fractions": (2, ["0", "0.5", "1", "."]),
    "tetraploid": (4, [*"01234", "-9"]),
    "hexaploid": (6, [*"0123456", "NaN"]),
    "bands": (1, ["0", "1", "?"]),
    "plus and minus": (1, ["-", "+", "?"]),
    "logical": (1, ["FALSE", "TRUE", "NA"]),
    "one letter": (2, ["C", "Y", "T", "N"]),
    "one letter and H": (2, ["C", "H", "T", "-"]),
    "two letters": (2, ["AA", "GA", "GG", "--"]),
    "two letters, 0 missing": (2, ["aa", "ag", "gg", "0"]),
    "lone homozygotes": (2, ["A", "A/G", "G", "?"]),
    "colons": (2, ["A:A", "G:A", "G:G", "Uncallable"]),
    "four letters": (4, ["AAAA", "AGAA", "GAAG", "GGAG", "GGGG", "NA"]),
    "AB": (2, ["AA", "AB", "BB", "NoCall"]),
    "AHB": (2, ["A", "H", "B", "-"]),
    "AAAB": (4, ["AAAA", "AAAB", "AABB", "ABBB", "BBBB", "NC"]),
    "allele indices": (2, ["0/0", "1|0", "1/1", "./."]),
    "sizes": (2, ["98/98", "124/098", "124", "0/0"]),
    "sizes run together": (2, ["98098", "098124", "124124", "0"]),
    "sizes with a dash": (2, ["98-98", "98-124", "124-124", ""]),
    "sizes, 999 missing": (2, ["98/98", "98/124", "124/124", "999/999"]),
    "calls with VCF's fields": (2, ["0/0:5", "0|1:3,4:7", "1/1:12", "./.:0"]),
    "calls with scores": (2, ["AA|0.91", "AB|0.85", "BB|0.77", "--|0.00"]),
    "KASP": (2, ["A:A", "G:A", "G:G", "Unused"]),
    "KASP's indels": (2, ["AT:AT", "-:AT", "-:-", "?"]),
    "colons, dashes missing": (2, ["A:A", "A:G", "G:G", "-:-"]),
    "KASP's dyes": (2, ["X:X", "Y:X", "Y:Y", "?"]),
    "Fluidigm": (2, ["XX", "XY", "YY", "No Call"]),
    "bases with a dash": (2, ["A-A", "A-G", "G-G", "–"]),
    "brackets": (2, ["[A/A]", "[A/G]", "[G/G]", "n.d."]),
    "no and yes": (1, ["N", "Y", "?"]),
    "logical from German Excel": (1, ["FALSCH", "WAHR", "#NV"]),
    "11 12 22": (2, ["11", "12", "22", "0"]),
}


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="calls.csv", **options):
        content = delimited(content) if isinstance(content, list) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return pgrfast.read(tmp_path / name, **options)

    return read_content


@pytest.fixture
def panel():
    return make_panel()


@pytest.mark.parametrize("samples_in", ["rows", "columns"])
@pytest.mark.parametrize("coding", CODINGS)
def test_each_coding_in_either_orientation(read, coding, samples_in):
    ploidy, spellings = CODINGS[coding]
    panel = make_panel(ploidy=ploidy)
    g = read(table_rows(panel, spellings, samples_in), known_samples=panel.samples)
    assert_same_calls(g, panel)
    assert g.markers == tuple(panel.markers)
    assert {coding.dominant for coding in g.backing.codings} == {ploidy == 1}


SAVED = {
    "semicolons": lambda rows: delimited(rows, ";"),
    "tabs": lambda rows: delimited(rows, "\t"),
    "bars": lambda rows: delimited(rows, "|"),
    "spaces": lambda rows: delimited(rows, " "),
    "all quoted": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL),
    "padded": lambda rows: delimited([[f" {cell} " for cell in row] for row in rows]),
    "Windows": lambda rows: delimited(rows).replace("\n", "\r\n").encode("cp1252"),
    "Excel UTF-8": lambda rows: delimited(rows).encode("utf-8-sig"),
    "Excel Unicode": lambda rows: delimited(rows, "\t").replace("\n", "\r\n").encode("utf-16"),
    "old Mac": lambda rows: delimited(rows).replace("\n", "\r"),
    "no last line end": lambda rows: delimited(rows).rstrip(),
    "separator hint": lambda rows: "sep=;\n" + delimited(rows, ";"),
    "titles": lambda rows: [["Trial 2, 2020"], [], ["By:", "the lab"], *rows],
    "padded title": lambda rows: [["Trial 2"] + [""] * len(rows[0][1:]), *rows],
    "empty rows": lambda rows: [rows[0], [], *rows[1:5], [""] * len(rows[0]), *rows[5:], []],
    "empty margins": lambda rows: [["", *row, "", ""] for row in rows],
    "R's short header": lambda rows: [rows[0][1:], *rows[1:]],
    "R's short header from Excel": lambda rows: [[*rows[0][1:], ""], *rows[1:]],
    "row numbers": lambda rows: [[k or "", *row] for k, row in enumerate(rows)],
    "thousands of comments": lambda rows: "#%cel-file=x\n" * 2000 + delimited(rows, "\t"),
    "header repeated": lambda rows: [*rows[:9], rows[0], *rows[9:]],
    "totals": lambda rows: [*rows, ["Total", *range(len(rows[0]) - 1)]],
    "totals in German": lambda rows: [*rows, ["Summe:", *[1] * (len(rows[0]) - 1)]],
    "subtitles": lambda rows: [*rows[:9], ["Batch 2"] + [""] * len(rows[0][1:]), *rows[9:]],
    "gzip": lambda rows: gzip.compress(delimited(rows).encode()),
    "xz": lambda rows: lzma.compress(delimited(rows).encode()),
}


@pytest.mark.parametrize("samples_in", ["rows", "columns"])
@pytest.mark.parametrize("saved", SAVED)
def test_however_a_table_is_saved(read, panel, saved, samples_in):
    panel.samples[:7] = ["02003", "1E3", "NA", "PI 123_4", "Müller×Öl", 'a,"b";c', "12"]
    g = read(SAVED[saved](table_rows(panel, DOSAGE, samples_in)), samples_in=samples_in)
    assert_same_calls(g, panel)
    assert g.markers == tuple(panel.markers)


def test_the_worksheet_with_calls_is_found(tmp_path, panel):
    workbook = pytest.importorskip("openpyxl").Workbook()
    workbook.active.append(["About", "these", "data"])
    sheet = workbook.create_sheet("Calls")
    for row in table_rows(panel, np.array([0, 1, 2, None])):
        sheet.append(row)
    workbook.save(path := tmp_path / "calls.xlsx")
    assert_same_calls(pgrfast.read(path, samples_in="rows"), panel)

    workbook.copy_worksheet(sheet)
    workbook.save(path)
    with pytest.raises(InputError, match=r"'Calls Copy'.*--genotype-sheet"):
        pgrfast.read(path, samples_in="rows")
    assert_same_calls(pgrfast.read(path, samples_in="rows", genotype_sheet="calls"), panel)


@pytest.mark.parametrize("samples_in", ["rows", "columns"])
@pytest.mark.parametrize("coding", ["dosage", "two letters"])
def test_chunks_threads_and_the_temporary_file_change_nothing(
    read, monkeypatch, coding, samples_in
):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 700)
    monkeypatch.setattr(scratch, "_IN_MEMORY_BYTES", 100)
    monkeypatch.setattr(spool, "_MIN_STRIP_WIDTH", 7)
    panel = make_panel(50, 90)
    rows = table_rows(panel, CODINGS[coding][1], samples_in)
    for threads in (1, 3):
        assert_same_calls(read(rows, samples_in=samples_in, threads=threads), panel)


def test_the_coding_follows_from_the_whole_file(read, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 2000)
    panel = make_panel(6, 1000, ploidy=4)
    panel.dosage[:, :990] = np.minimum(panel.dosage[:, :990], 1)
    g = read(table_rows(panel, [*"01234", "NA"], "columns"), samples_in="columns")
    assert_same_calls(g, panel)
    assert g.provenance.coding == "0/1/2/3/4 dosage, samples in columns"


class TestTextBesideTheCalls:
    def test_marker_columns_settle_the_orientation_and_the_alleles(self, read):
        g = read("Marker,Chrom,Pos,REF,ALT,a,b\nx,1,5,T,C,TT,CT\ny,2,1,G,A,AA,AC\n")
        assert (g.samples, g.sites.chromosomes) == (("a", "b"), ["1", "2"])
        assert g.sites.alleles == [("T", "C"), ("G", "A", "C")]
        assert g.to_dosage().tolist() == [[0, 2], [1, 2]]

    @pytest.mark.parametrize("place", [1, 1000])
    def test_a_group_column_gives_labels(self, read, panel, place):
        rows = table_rows(panel, DOSAGE)
        for row, group in zip(rows, ["Species", *panel.groups], strict=True):
            row.insert(place, group)
        g = read(rows)
        assert_same_calls(g, panel)
        assert list(g.groups) == panel.groups

    def test_a_group_row_gives_labels(self, read, panel):
        header, *rows = table_rows(panel, DOSAGE, "columns")
        g = read([["Population", *panel.groups], header, *rows])
        assert_same_calls(g, panel)
        assert list(g.groups) == panel.groups

    def test_numbers_about_samples_are_no_markers(self, read, panel):
        rows = table_rows(panel, DOSAGE)
        for k, row in enumerate(rows):
            row[1:1] = [k % 2 + 1, k % 2, 1990 + k] if k else ["Sex", "phenotype", "Collected"]
        g = read(rows)
        assert_same_calls(g, panel)
        assert g.provenance.dropped == {"columns of other data": 3}

    def test_a_row_of_chromosomes_is_no_sample(self, read, panel):
        header, *rows = table_rows(panel, ["A", "H", "B", "-"])
        assert_same_calls(read([header, ["", *"12" * 20], *rows], samples_in="rows"), panel)

    def test_a_column_that_looks_like_calls_can_be_skipped(self, read, panel):
        rows = [
            [row[0], k % 3 if k else "K", *row[1:]]
            for k, row in enumerate(table_rows(panel, DOSAGE))
        ]
        for column in ("z0q", 3):
            assert_same_calls(read(rows, samples_in="rows", first_call_column=column), panel)

    def test_samples_without_calls_stay(self, read, panel):
        panel.dosage[[0, -1]] = -1
        for samples_in in ("rows", "columns"):
            rows = table_rows(panel, ["0", "1", "2", ""], samples_in)
            assert_same_calls(read(rows, samples_in=samples_in), panel)

    @pytest.mark.parametrize("samples_in", ["rows", "columns"])
    @pytest.mark.parametrize("coding", ["dosage", "two letters"])
    def test_a_variety_may_have_the_name_of_a_heading(self, read, panel, coding, samples_in):
        panel.samples[0] = "Major"
        rows = table_rows(panel, CODINGS[coding][1], samples_in)
        assert_same_calls(read(rows, samples_in=samples_in), panel)

    @pytest.mark.parametrize("heading", ["Species code", "Chr no", "N missing", "Chromosom"])
    @pytest.mark.parametrize("place", [1, 41])
    def test_a_heading_in_words_among_coded_ones(self, read, panel, heading, place):
        rows = table_rows(panel, DOSAGE)
        for k, row in enumerate(rows):
            row.insert(place, 1 + k % 2 if k else heading)
        assert_same_calls(read(rows, samples_in="rows"), panel)

    def test_a_trait_in_the_genotype_table_is_no_marker(self, tmp_path, panel):
        rows = table_rows(panel, DOSAGE)
        rows = [[*row, k % 2 if k else "awned"] for k, row in enumerate(rows)]
        (path := tmp_path / "both.csv").write_text(delimited(rows))
        for column in ("awned", "42"):
            labels = LabelInput(path, None, column, None, None, None, False)
            data = load_labelled(GenotypeInput((path,), {}), labels, trait=True)
            assert_same_calls(data.genotypes, panel)
            assert data.labels["Q000x"] == "1"

    def test_transposed_with_only_chromosomes_and_positions_above(self, read, panel):
        places = [["CHROM", *["1H"] * 40], ["POS", *range(1000, 1040)]]
        rows = table_rows(panel, CODINGS["two letters"][1])
        g = read(places + rows[1:], known_samples=panel.samples)
        assert_same_calls(g, panel)
        assert g.markers[0] == "1H:1000"

    def test_tools_decorations_leave_the_ids(self, read):
        g = read("# [1]CHROM\t[2]POS\t[3]a:GT\t[4]b:GT\n1\t50\t0/1\t1/1\n1\t90\t0/0\t./.\n")
        assert (g.samples, g.markers) == (("a", "b"), ("1:50", "1:90"))

    def test_no_header(self, read, panel):
        assert_same_calls(read(table_rows(panel, DOSAGE)[1:], known_samples=panel.samples), panel)

    def test_a_clone_id_column_does_not_make_a_dart_report(self, read, panel):
        rows = table_rows(panel, DOSAGE, corner="CloneID")
        assert_same_calls(read(rows, known_samples=panel.samples), panel)


class TestOrientation:
    @pytest.mark.parametrize("corner", ["", "id", "sample"])
    @pytest.mark.parametrize("shape", [(5, 200), (200, 5)])
    def test_shape_is_no_evidence(self, read, corner, shape):
        with pytest.raises(InputError, match="--samples-in"):
            read(table_rows(make_panel(*shape), DOSAGE, corner=corner))

    def test_known_ids_outrank_a_corner_left_by_transposing(self, read, panel):
        rows = table_rows(panel, DOSAGE, corner="marker")
        known = [f" {name.lower()}" for name in panel.samples[:5]] + ["others"]
        assert_same_calls(read(rows, known_samples=known), panel)

    def test_tassels_corner_stands_before_the_markers(self, read, panel):
        assert_same_calls(read(table_rows(panel, DOSAGE, corner="<Marker>")), panel)

    def test_numbers_that_match_on_both_sides_settle_nothing(self, read):
        panel = make_panel(20, 25)
        panel.samples, panel.markers = [*map(str, range(20))], [*map(str, range(25))]
        with pytest.raises(InputError, match="--samples-in"):
            read(table_rows(panel, DOSAGE), known_samples=panel.samples)


class TestAlleleColumns:
    @staticmethod
    def rows(panel, alleles, heading):
        low, high, gap = alleles
        pairs = [[low, low], [high, low], [high, high], [gap, gap]]
        header = [name for marker in panel.markers for name in heading(marker)]
        calls = np.array(pairs)[panel.dosage].reshape(len(panel.samples), -1).tolist()
        return [["id", *header], *([s, *c] for s, c in zip(panel.samples, calls, strict=True))]

    @pytest.mark.parametrize("alleles", [("98", "124", "0"), ("98", "124", ""), ("A", "G", "N")])
    @pytest.mark.parametrize(
        "heading",
        [
            lambda m: (m, ""),
            lambda m: (m, m),
            lambda m: (m, m + ".1"),
            lambda m: (m + "_a", m + "_b"),
        ],
    )
    def test_the_header_pairs_the_columns(self, read, panel, alleles, heading):
        g = read(self.rows(panel, alleles, heading), known_samples=panel.samples)
        assert_same_calls(g, panel)
        assert g.markers == tuple(panel.markers)

    def test_genalex(self, read, panel):
        header, *rows = self.rows(panel, ("1", "3", "0"), lambda marker: (marker, ""))
        rows = [[row[0], group, *row[1:]] for row, group in zip(rows, panel.groups, strict=True)]
        counts, titles = [40, 24, 3, 8, 8, 8], ["Trial", "", "", "wild", "crop", "weedy"]
        g = read([counts, titles, ["Sample", "Pop", *header[1:]], *rows])
        assert_same_calls(g, panel)
        assert list(g.groups) == panel.groups

    def test_a_blank_second_allele_makes_a_homozygote_if_none_is_written_out(self, read):
        g = read("id,x,,y,\na,98,,120,124\nb,98,102,120,\nc,,,124,\n", samples_in="rows")
        assert np.nan_to_num(g.to_dosage(), nan=-1).tolist() == [[0, 1], [1, 0], [-1, 2]]
        g = read("id,x,,y,\na,98,,120,124\nb,98,98,120,120\n", samples_in="rows")
        assert g.provenance.dropped == {"half calls": 1}

    @pytest.mark.parametrize(
        ("alleles", "heading"),
        [
            (("98", "124", "0"), lambda m: (m + "_a", m + "_b")),
            (("98", "124", "0"), lambda m: (m, "")),
            (("A", "G", "N"), lambda m: (m, m)),
        ],
    )
    def test_the_names_pair_the_rows(self, read, panel, monkeypatch, alleles, heading):
        monkeypatch.setattr(streams, "CHUNK_BYTES", 333)
        rows = [list(row) for row in zip(*self.rows(panel, alleles, heading), strict=True)]
        g = read(rows, known_samples=panel.samples)
        assert_same_calls(g, panel)
        assert g.markers == tuple(panel.markers)

    def test_unrelated_headings_need_the_ploidy(self, read, panel):
        rows = self.rows(panel, ("98", "124", "0"), lambda marker: (marker, "next" + marker))
        with pytest.raises(InputError, match="--ploidy"):
            read(rows, samples_in="rows")
        assert_same_calls(read(rows, samples_in="rows", ploidy=2), panel)
        assert read(rows, samples_in="rows", ploidy=1).shape == (24, 80)

    def test_small_numbers_may_be_alleles_or_dosages(self, read, panel):
        rows = self.rows(panel, ("1", "2", "0"), lambda marker: (marker + "_1", marker + "_2"))
        with pytest.raises(InputError, match="--coding alleles"):
            read(rows, samples_in="rows")
        assert_same_calls(read(rows, samples_in="rows", coding="alleles"), panel)

    def test_hundreds_of_alleles_are_kept_apart(self, read):
        sizes = np.random.default_rng(0).integers(100, 500, (300, 3, 2))
        rows = [[f"s{k}", *row] for k, row in enumerate(sizes.reshape(300, 6).tolist())]
        g = read([["id", "x", "", "y", "", "z", ""], *rows], samples_in="rows")
        ordered = np.sort(sizes, axis=2)
        expected = (ordered[:, None] != ordered[None]).any(3).sum(2)
        np.testing.assert_array_equal(pgrfast.distance(g, metric="count"), expected)


class TestAlleleCounts:
    @staticmethod
    def rows(calls, sizes):
        """A column for each locus and size, from samples x loci x copies; 0 is missing."""
        header = [f"ssr.{m}.{size}" for m in range(calls.shape[1]) for size in sizes[: 2 + m % 3]]
        return [["", *header]] + [
            [f"s{k}"]
            + [
                (call == size).sum() if call.all() else "NA"
                for m, call in enumerate(sample)
                for size in sizes[: 2 + m % 3]
            ]
            for k, sample in enumerate(calls)
        ]

    @pytest.mark.parametrize("ploidy", [2, 4])
    def test_they_equal_the_calls_written_out(self, read, monkeypatch, ploidy):
        monkeypatch.setattr(streams, "CHUNK_BYTES", 2000)
        rng, sizes = np.random.default_rng(0), np.array([98, 120, 124, 130])
        calls = sizes[rng.integers(0, 2 + np.arange(90)[:, None] % 3, (30, 90, ploidy))]
        calls[rng.random(calls.shape[:2]) < 0.1] = 0
        g = read(self.rows(calls, sizes))
        spelled = [[f"s{k}", *("/".join(map(str, c)) for c in row)] for k, row in enumerate(calls)]
        direct = read([["id", *g.markers], *spelled], samples_in="rows")
        assert g.markers[:2] == ("ssr.0", "ssr.1")
        assert g.sites.alleles == direct.sites.alleles
        np.testing.assert_array_equal(pgrfast.distance(g), pgrfast.distance(direct))

    def test_counts_that_do_not_add_up_are_located(self, read):
        rows = self.rows(np.full((30, 3, 2), 98), [98, 120, 124, 130])
        rows[7][4] = 1
        with pytest.raises(InputError, match=r"line 8: the counts of 'ssr\.1' do not add up to 2"):
            read(rows)

    def test_markers_named_by_chromosome_and_position_stay_apart(self, read, panel):
        panel.markers = [f"S{k // 2}_{100 + 37 * k}" for k in range(40)]
        assert_same_calls(read(table_rows(panel, DOSAGE), samples_in="rows"), panel)


class TestDoubtAndBadInput:
    @pytest.mark.parametrize("date", ["2021-01-02", "1/2/2021", "02-Jan", "01. Feb"])
    @pytest.mark.parametrize("others", ["0/0", "1/1"])
    def test_calls_that_excel_made_dates(self, read, panel, date, others):
        with pytest.raises(InputError, match=r"line \d+: .*turned calls such as 1/2 into dates"):
            read(table_rows(panel, [others, date, date, "./."]), samples_in="rows")

    def test_rare_minus_ones_may_be_missing_bands(self, read):
        panel = make_panel(ploidy=1)
        rows = table_rows(panel, ["0", "1", "-1"])
        with pytest.raises(InputError, match="--coding centered or --coding bands"):
            read(rows, samples_in="rows")
        assert_same_calls(read(rows, samples_in="rows", coding="bands"), panel)

    def test_blanks_beside_ones_alone_are_absent_bands(self, read):
        panel = make_panel(ploidy=1, missing=0)
        assert_same_calls(read(table_rows(panel, ["", "1", ""]), samples_in="rows"), panel)

    def test_axioms_two_missing_codes_may_be_a_tetraploids_dosages(self, read, panel):
        text = delimited(table_rows(panel, [*"012", "-1"])).replace("-1", "-2", 9)
        with pytest.raises(InputError, match="--missing-code -2"):
            read(text, samples_in="rows")
        assert_same_calls(read(text, samples_in="rows", missing_codes=-2), panel)

    @pytest.mark.parametrize("spellings", ["0.02 1.1 1.8 0.5", "-0.9 0.2 1 NA"])
    def test_imputed_dosages_are_rounded_only_when_asked(self, read, panel, spellings):
        rows = table_rows(panel, spellings.split())
        with pytest.raises(InputError, match="--coding imputed"):
            read(rows, samples_in="rows")
        assert_same_calls(read(rows, samples_in="rows", coding="imputed"), panel)

    def test_dots_may_be_the_reference(self, read):
        text = "CHROM,POS,REF,a,b,c\n1,50,A,.,G,R\n1,90,C,T,.,.\n"
        with pytest.raises(InputError, match="no call is the reference"):
            read(text)
        assert read(text, missing_codes=".").shape == (3, 2)
        assert read(text.replace("G,R", "G,A")).shape == (3, 2)

    def test_a_two_row_dart_report_without_its_headings(self, read):
        with pytest.raises(InputError, match="two-row DArT"):
            read("Marker,a,b,c\n5|F|0--17:A>G,1,1,0\n5|F|0-17:A>G-17:A>G,0,1,1\n")

    def test_common_minus_ones_are_homozygotes(self, read):
        panel = make_panel(missing=0)
        assert_same_calls(read(table_rows(panel, ["-1", "0", "1"]), samples_in="rows"), panel)

    @pytest.mark.parametrize("code", ["3", "5", "ZZ"])
    def test_an_unusual_missing_code_has_to_be_named(self, read, panel, code):
        rows = table_rows(panel, ["0", "1", "2", code])
        with pytest.raises(InputError, match="--missing-code"):
            read(rows, samples_in="rows")
        assert_same_calls(read(rows, samples_in="rows", missing_codes=code), panel)

    def test_darts_ids_put_the_dosage_in_doubt(self, read, panel):
        panel.markers = [f"{k}|F|0-17:A>G-17:A>G" for k in range(40)]
        rows = table_rows(panel, ["0", "2", "1", "-"], "columns", "Marker")
        with pytest.raises(InputError, match="--coding dart"):
            read(rows)
        assert_same_calls(read(rows, coding="dart"), panel)

    @pytest.mark.parametrize("row", [1, 9, 24])
    @pytest.mark.parametrize("column", [1, 40])
    @pytest.mark.parametrize(
        ("coding", "cell"),
        [("dosage", cell) for cell in ("3", "4", "9", "120", "0.97", "AG", "x1")]
        + [
            ("two letters", "AQ"),
            ("two letters", "2"),
            ("two letters", "AG."),
            ("AB", "CC"),
            ("sizes", "02-Jan"),
        ],
    )
    def test_one_wrong_cell_is_located(self, read, panel, coding, cell, row, column):
        rows = table_rows(panel, CODINGS[coding][1])
        rows[row][column] = cell
        with pytest.raises(InputError, match=rf"calls.csv, line {row + 1}: '{cell}'"):
            read(rows, samples_in="rows")

    @pytest.mark.parametrize("row", [1, 9, 24])
    @pytest.mark.parametrize("n_fields", [1, 12, 40, 42])
    def test_a_ragged_row_is_located(self, read, panel, row, n_fields):
        rows = table_rows(panel, DOSAGE)
        rows[row] = [*rows[row], "1"][:n_fields]
        with pytest.raises(InputError, match=rf"line {row + 1}: this row has {n_fields} fields"):
            read(rows, samples_in="rows")

    def test_a_header_that_lost_a_name(self, read, panel):
        rows = table_rows(panel, DOSAGE, "columns", "marker")
        del rows[0][5]
        with pytest.raises(InputError, match="line 1: the header names 24 columns"):
            read(rows)

    def test_a_file_cut_inside_its_last_call(self, read, panel):
        panel.dosage[-1, -1] = 1
        with pytest.raises(InputError, match="line 25: the file ends in the middle"):
            read(delimited(table_rows(panel, ["AA", "AG", "GG", "NN"]))[:-2], samples_in="rows")

    def test_half_calls_are_missing_and_counted(self, read):
        g = read("marker,a,b,c\nx,AA,AN,-G\ny,A/.,--,CT\n")
        assert np.isnan(g.to_dosage()).sum() == 4
        assert g.provenance.dropped == {"half calls": 3}

    def test_repeated_ids(self, read, panel):
        panel.samples[3:6] = ["a", "a", "a.2"]
        rows = table_rows(panel, DOSAGE)
        with pytest.raises(InputError, match=r"more than once: 'a'.*--rename-repeats"):
            read(rows, samples_in="rows")
        assert read(rows, samples_in="rows", rename_repeats=True).samples[3:6] == (
            "a",
            "a.3",
            "a.2",
        )

    @pytest.mark.parametrize(
        ("content", "message"),
        [
            ("", "is empty"),
            (" \n\n", "is empty"),
            ("marker,a1,a2\n", "no columns of genotype calls"),
            ("id,species,origin\na1,Zea mays,Peru\na2,Zea mays,Chile\n", "passport"),
            ("word\n", "no genotype format"),
            (bytes(range(256)), "neither text nor"),
        ],
    )
    def test_files_without_calls(self, read, content, message):
        with pytest.raises(InputError, match=message):
            read(content)

    def test_an_absurd_line(self, read, monkeypatch):
        monkeypatch.setattr(streams, "MAX_LINE_BYTES", 1 << 20)
        with pytest.raises(InputError, match="longer than the limit of 1 MiB"):
            read("0," * (1 << 20))


def test_the_command_line_passes_its_options_and_leaves_nothing_on_failure(
    tmp_path, panel, pgrfast_cli
):
    (path := tmp_path / "calls.csv").write_text(delimited(table_rows(panel, [*"012", "5"])))
    command = ["import", path, "-o", tmp_path / "out.h5", "--samples-in", "rows"]
    assert pgrfast_cli(*command).exit_code != 0
    assert list(tmp_path.iterdir()) == [path]
    assert pgrfast_cli(*command, "--missing-code", "5").exit_code == 0
    assert_same_calls(pgrfast.read(tmp_path / "out.h5"), panel)
