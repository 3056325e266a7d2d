"""Passport and trait tables, as people save and type them."""

import csv
import gzip
import io
import pickle
import signal
import subprocess
import sys
from threading import Event, main_thread
from types import SimpleNamespace

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from pgrfast import InputError, read, read_labels
from pgrfast.io.decoding import Decoder
from pgrfast.io.passport.taxa import similar_names

LABELS = {
    "02003": "Mentha × piperita",
    "1E3": "Mentha spicata",
    "NA": "Mentha spicata",
    "PI 123_4": "Mentha aquatica",
    "Müller, 7": "Mentha aquatica",
}
ROWS = [["sample", "label"], *map(list, LABELS.items())]
MCPD = [
    ["INSTCODE", "ACCENUMB", "GENUS", "SPECIES", "SPAUTHOR", "SUBTAXA", "OTHERNUMB"],
    ["XXX001", "A1", "Zea", "mays", "L.", "subsp.  mays", "a;b;c"],
    ["XXX001", "A2", "ZEA", "Mays ", "L.", "ssp mexicana", "a;b"],
    ["XXX001", "A3", "Zea", "sp.", "", "", ""],
    ["XXX001", "A4", "Zea", "", "", "", ""],
    ["XXX001", "A5", "Zea", "Zea perennis", "", "var.", ""],
    ["XXX001", "A6", "Zea", "hybrid", "", "", ""],
    ["XXX001", "A7", "Zea", "mays", "", "subsp. mays var. alba", ""],
]


def as_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def table(tmp_path):
    def write(content, encoding="utf-8", name="table.csv"):
        text = content if isinstance(content, str) else as_text(content)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def column(table):
    def tidy(*values, heading="label", **options):
        rows = [["id", heading], *([f"s{k}", value] for k, value in enumerate(values))]
        labels = read_labels(table(rows), **options)
        return [labels.get(f"s{k}") for k in range(len(values))]

    return tidy


def write_workbook(path, sheets):
    if path.suffix == ".xls":
        book = pytest.importorskip("xlwt").Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for r, row in enumerate(rows):
                for c, cell in enumerate(row):
                    sheet.write(r, c, cell)
        book.save(path)
        return path
    with pd.ExcelWriter(path) as writer:
        for name, rows in sheets.items():
            frame = pd.DataFrame(rows, dtype=object)
            frame.to_excel(writer, sheet_name=name, header=False, index=False)
    return path


@pytest.mark.parametrize("separator", ",;\t| ")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_separators_encodings_and_line_ends(table, separator, encoding, line_end):
    text = as_text(ROWS, delimiter=separator, lineterminator=line_end)
    assert read_labels(table(text, encoding)) == LABELS


@pytest.mark.parametrize("letter", "×éñß–\u2019\xa0°µšÅ")
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_short_texts_are_never_garbled(tmp_path, letter, encoding):
    for text in (f"id,x\nA{letter},b\n", f"a,b\nA1{letter},Mentha {letter}spicata\n" * 3):
        assert Decoder(tmp_path)(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", "Мироновская Безостая Саратовская"),
        ("cp1250", "Żółta Małopolska Śląska"),
        ("cp1250", "Česká Židlochovická Kaštická přesívka"),
        ("cp1253", "Κρήτη Λήμνος Μαυραγάνι"),
        ("cp1254", "Şanlıurfa Karakılçık buğday İzmir Gümüşhane"),  # noqa: RUF001
        ("cp874", "ข้าวหอมมะลิ ปทุมธานี สุพรรณบุรี"),
        ("gbk", "中国春 扬麦 地方品种"),
        ("cp932", "コシヒカリ 日本晴 あきたこまち"),
        ("cp949", "동진벼 재래종 추청벼"),
        ("cp1252", "Pêche Maïs Mûre"),
        ("cp1252", "Málaga Logroño"),
        ("cp1252", "Forlì Caffè Città Però Cefalù"),
    ],
)
def test_code_pages_keep_their_letters(table, encoding, names):
    labels = {f"PI {k}": "Poa annua" for k in range(9000)} | {n: n for n in names.split()}
    assert read_labels(table([["id", "group"], *labels.items()], encoding)) == labels
    calls = table([["marker", *names.split()], ["m1", *["AG"] * len(names.split())]], encoding)
    assert read(calls).samples == tuple(names.split())


@pytest.mark.parametrize(
    "rows",
    [
        ROWS[1:],
        [["Mint collection, 2020"], [], *ROWS],
        [["Species", ""], ["", ""], *ROWS],
        [["Species", "mint"], ["Exported", "today"], *ROWS],
        [["Mint collection"], *ROWS[1:]],
        [*ROWS[:3], [], ["", ""], *ROWS[3:], []],
        [*ROWS[:3], *ROWS],
        [row[::-1] for row in ROWS],
        [["", *row, ""] for row in ROWS],
        [[f" {cell} " for cell in row] for row in ROWS],
        [["Sample ID", "Scientific name"], *ROWS[1:]],
        [["", *ROWS[0]], *([k, *row] for k, row in enumerate(ROWS[1:], 1))],
        [ROWS[0], *([k, *row] for k, row in enumerate(ROWS[1:], 1))],
    ],
)
def test_layouts(table, rows):
    assert read_labels(table(rows), samples=LABELS) == LABELS


def test_a_label_that_is_also_a_heading_does_not_make_a_header(table):
    assert len(read_labels(table("a1,Line\na2,Clone\na3,Line\n"))) == 3


def test_a_header_of_unknown_words(table):
    assert read_labels(table("Nummer;Sorte\na1;x\na2;y\n")) == {"a1": "x", "a2": "y"}


def test_labels_may_hold_spaces_where_spaces_separate(table):
    assert read_labels(table("id  label\na1  Poa annua\n")) == {"a1": "Poa annua"}


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_workbooks(tmp_path, suffix):
    sheets = {
        "About": [["LABEL", "DEFINITION"], ["Title", "Mints"]],
        "Data": [["Passports", ""], ["", ""], ["ACCENUMB", "Taxon"], [12, "Poa annua"], *ROWS[1:]],
    }
    path = write_workbook(tmp_path / f"book{suffix}", sheets).rename(tmp_path / "no extension")
    assert read_labels(path) == {"12": "Poa annua"} | LABELS


def test_the_genotypes_choose_the_sheet(tmp_path):
    sheets = {"Mint": ROWS, "Maize": MCPD, "Old": [ROWS[0], *([k, "x"] for k in LABELS)]}
    path = write_workbook(tmp_path / "book.xlsx", sheets)
    assert read_labels(path, samples=["A1", "A2"])["A1"] == "Zea mays"
    assert read_labels(path, sheet="mint") == LABELS
    with pytest.raises(InputError, match="--sheet"):
        read_labels(path, samples=LABELS)


def test_a_table_away_from_the_corner_keeps_its_numbers(tmp_path):
    rows = [[None] * 4] * 2 + [[None, None, *row] for row in [*ROWS, ["1E3", "Poa annua"]]]
    with pytest.raises(InputError, match="line 9"):
        read_labels(write_workbook(tmp_path / "x.xlsx", {"A": rows}), id_column=3, label_column=4)


def test_a_csv_that_excel_put_into_one_column(tmp_path):
    rows = [[line] for line in as_text(ROWS).splitlines()]
    assert read_labels(write_workbook(tmp_path / "x.xlsx", {"A": rows})) == LABELS


def test_ctrl_c_does_not_wait_for_a_sheet(tmp_path, monkeypatch):
    path = write_workbook(tmp_path / "x.xlsx", {"A": ROWS})
    real, interrupted, ended = CalamineWorkbook.from_path(path), Event(), Event()

    def slow_sheet(*_, **__):
        # As in a library's own code, a signal has no effect on this thread until the call ends.
        unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        signal.pthread_kill(main_thread().ident, signal.SIGINT)
        interrupted.wait(5)
        ended.set()
        signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)

    slow = SimpleNamespace(sheets_metadata=real.sheets_metadata, get_sheet_by_name=slow_sheet)
    opener = SimpleNamespace(from_filelike=lambda _: slow)
    monkeypatch.setattr("python_calamine.CalamineWorkbook", opener)
    with pytest.raises(KeyboardInterrupt):
        read_labels(path)
    assert not ended.is_set()
    interrupted.set()


@pytest.mark.parametrize("other", ["Pays", "Group"])
def test_latin_names_are_found_under_any_heading(table, other):
    rows = [[f"A{k}", "Breeding line", name] for k, name in enumerate(["Poa annua", "Zea mays"])]
    labels = read_labels(table([["ID", other, "Nom botanique"], *rows]))
    assert labels == {"A0": "Poa annua", "A1": "Zea mays"}


def test_genus_and_species_in_russian(table):
    rows = [["Номер", "Род", "Вид", "Страна"], ["к-1", "Poa", "annua", "Россия"]]
    assert read_labels(table(rows, "cp1251")) == {"к-1": "Poa annua"}


def test_names_that_look_alike_are_alike(column):
    cyrillic = "Poa annua".replace("o", "\N{CYRILLIC SMALL LETTER O}")
    spellings = ["<i>Poa annua</i> L.", "Poa annua Čelak.", "Poa annua L. emend. Thell.", cyrillic]
    assert column(*spellings, heading="species") == ["Poa annua"] * 4
    assert column("Poa annua озимая форма", heading="species") == ["Poa annua озимая форма"]


def test_a_name_in_two_encodings_is_pointed_out(tmp_path):
    rows = "id,species\na,Mentha × piperita\n".encode() + "b,Mentha × piperita\n".encode("cp1252")
    (tmp_path / "x.csv").write_bytes(rows)
    assert len(similar_names(set(read_labels(tmp_path / "x.csv").values()))) == 1


def test_merged_cells_count_in_each_row(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["id", "species"], ["a1", "x"], ["a2"], ["a3"]]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "book.xlsx")
    assert read_labels(tmp_path / "book.xlsx") == {"a1": "x", "a2": "x"}


def test_gzip(tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress(as_text(ROWS).encode()))
    assert read_labels(tmp_path / "t.gz") == LABELS


def test_mcpd(table):
    path = table(MCPD)
    labels = read_labels(path)
    assert labels == {"A1": "Zea mays", "A2": "Zea mays", "A5": "Zea perennis", "A7": "Zea mays"}
    assert labels.unlabelled == {"A3", "A4", "A6"}
    assert pickle.loads(pickle.dumps(labels)) == labels
    assert list(read_labels(path, rank="genus").values()) == ["Zea"] * 7
    assert read_labels(path, rank="subspecies")["A7"] == "Zea mays subsp. mays"
    assert read_labels(path, rank="subtaxa") == {
        "A1": "Zea mays subsp. mays",
        "A2": "Zea mays subsp. mexicana",
        "A5": "Zea perennis",
        "A7": "Zea mays subsp. mays var. alba",
    }


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("ACCESSION,NAME,TAXONOMY,ORIGIN", "PI {},'Early',Poa {} L.,Peru"),
        ("Accession Prefix,Accession Number,Accession Suffix,Taxon", "PI,{},,Poa {}"),
        ("accessionNumber,taxonomy.genus,taxonomy.species", "PI {},Poa,{}"),
        ("Accession,Label,Species", "PI {0},packet {0},Poa {1}"),
        ("Acc.,Country,Species (passport),Species author", "PI {},Peru,Poa {},L."),
        ("Numéro;Genre;Espèce;Pays", "PI {};Poa;{};Pérou"),
        ("Accession,Taxonomy,\n,Genus,Species", "PI {},Poa,{}"),
    ],
)
def test_exports_of_gene_bank_systems(table, header, row):
    epithets = dict(enumerate(["annua", "annua", "alpina"], 1))
    path = table("\n".join([header, *(row.format(*pair) for pair in epithets.items())]))
    expected = {f"PI {number}": f"Poa {epithet}" for number, epithet in epithets.items()}
    assert read_labels(path, samples=expected) == expected


def test_near_ids_are_used_only_when_asked_for(table):
    path = table("row,stock,label,family\n1,PI 10,x,f\n2,PI 11,y,g\n3,PI 12,,g\n4,PI 13,x,f\n")
    samples = ["PI_10.bam", "PI_10_rep2", "PI_11", "PI_12"]
    assert read_labels(path, samples=samples).keys().isdisjoint(samples)
    labels = read_labels(path, samples=samples, near_ids=True, extra_columns=["family"])
    assert labels == {"PI_10.bam": "x", "PI_10_rep2": "x", "PI_11": "y", "PI 13": "x"}
    assert (labels.unlabelled, labels.extra["family"]["PI_12"]) == ({"PI_12"}, "g")


@pytest.mark.parametrize("row", ["c,Poa an", "c,1991"])
def test_a_row_that_is_cut_or_has_shifted(table, row):
    path = table(f"id,species,year\na,Poa annua,1990\nb,Poa annua,\n{row}")
    with pytest.raises(InputError, match="line 4: this row has fewer cells"):
        read_labels(path, samples="abc")
    assert read_labels(path, samples="ab")["b"] == "Poa annua"


def test_the_genotypes_choose_the_id_column(table):
    rows = [["No", "Stock ID", "Panel ID", "Group"]]
    rows += [[k, 900 + k, 7 - k, "ab"[k % 2]] for k in range(1, 7)]
    labels = read_labels(table(rows), samples=range(1, 7))
    assert (labels["6"], labels["1"]) == ("b", "a")


def test_columns_by_heading_or_number(table):
    path = table("plant,awn,Leaf colour,family\np1,1,red,f1\np2,0,green,f2\n")
    with pytest.raises(InputError, match=r"--label-column.*'awn', 'Leaf colour'"):
        read_labels(path)
    with pytest.raises(InputError, match="no column 'height'"):
        read_labels(path, label_column="height")
    assert read_labels(path, label_column=2) == {"p1": "1", "p2": "0"}
    labels = read_labels(path, label_column="leaf_colour", extra_columns=["family"])
    assert (labels["p2"], labels.extra["family"]["p2"]) == ("green", "f2")


def test_a_trait_has_two_values(table):
    text = "plant,height,awn,colour\np1,31,1,red\np2,28,0,green\np3,35,NA,{}\n"
    assert read_labels(table(text.format("blue")), trait=True) == {"p1": "1", "p2": "0"}
    with pytest.raises(InputError, match=r"one of: 'awn', 'colour'$"):
        read_labels(table(text.format("Red")), trait=True)


def test_a_species_column_is_not_taken_for_a_trait(table):
    with pytest.raises(InputError, match="--label-column"):
        read_labels(table("id,species,awn\np1,a,1\np2,b,0\n"), trait=True)


@pytest.mark.parametrize(
    "values",
    [
        ["TEJ", "ann", "T_sanctus", "SP"],
        ["0", "1", "-1"],
        ["+", "-"],
        ["AA", "Aa", "aa"],
        ["North America", "Stiff Stalk", "none"],
        ["Poa annua", "Poa annua (wild)", "Poa annua Indica", "Poa annua var. alba", "Poa sp. 2"],
        ["Poa annua x Poa alpina", "Poa annua", "Poa anua"],
    ],
)
def test_labels_that_stay_as_written(column, values):
    assert column(*values) == values


def test_spellings_of_one_label(column):
    assert column("Yes", "yes ", "Yes", "No") == ["Yes", "Yes", "Yes", "No"]
    assert column("1", "1.0", "0", "0,00") == ["1", "1", "0", "0"]
    spellings = ["Poa annua", "POA\xa0ANNUA", "poa  annua", "Poa annua L.", "Poa annua (L.) Gray"]
    assert set(column(*spellings)) == {"Poa annua"}
    assert column("POA ALPINA", "poa annua", heading="taxon") == ["Poa alpina", "Poa annua"]
    assert len(set(column("Mentha x piperita", "Mentha ×piperita", "Mentha × piperita"))) == 1


def test_an_unabbreviated_author_is_dropped_but_groups_stay(column):
    names = ["Solanum pennellii Correll", "Oryza sativa Indica", "Oryza sativa Japonica", "Oryza"]
    assert column(*names, heading="species") == ["Solanum pennellii", *names[1:3], None]


def test_marks_for_no_label(column):
    marks = ["", "NA", "n/a", "?", "-", "-9", "Unknown", "sp.", "Poa sp.", "Poa sp", "Poa spp."]
    marks += ["#VALUE!", "not determined", '"']
    assert column("Poa annua", *marks) == ["Poa annua"] + [None] * len(marks)


def test_rank_cuts_whole_names_but_no_cross(column):
    names = ["Poa annua L. var. alba Mill.", "Poa annua x Poa alpina"]
    assert column(*names) == ["Poa annua var. alba", names[1]]
    assert column(*names, rank="species") == ["Poa annua", names[1]]


@pytest.mark.parametrize(
    "text",
    [
        "Aira annua,Ochlopoa annua\nOchlopoa annua,Poa annua\n",
        "Accepted name;Synonym\nPoa annua;AIRA annua L.\nPoa annua;Ochlopoa annua\n",
    ],
)
def test_synonyms(column, table, text):
    synonyms = table(text, name="synonyms.csv")
    names = column("Aira annua", "ochlopoa annua", "Aira annua var. alba", synonyms=synonyms)
    assert names == ["Poa annua", "Poa annua", "Poa annua var. alba"]


def test_circular_synonyms(column):
    with pytest.raises(InputError, match="circle"):
        column("a", synonyms={"a": "b", "b": "a"})


def test_similar_names():
    alike = [("Poa alpina", "Poa alpinum"), ("Zea mays", "Zea_mays"), ("Aira annua", "Aira anuna")]
    alike += [("P. nova", "Poa nova"), ("Poa alta", "Poa cf. alta")]
    apart = [
        "Poa nova var. alba",
        "Species A",
        "Species B",
        "pop_11",
        "pop_12",
        "ann",
        "ano",
        "0",
        "1",
    ]
    assert similar_names([*sum(alike, ()), *apart]) == sorted(alike)


def test_one_id_with_two_labels(table):
    path = table("id,label\na,x\nb,y\nb,y\nc,\nc,x\na,y\n")
    with pytest.raises(InputError, match=r"line 7.*'a' has two labels, 'x' and 'y'"):
        read_labels(path)
    with pytest.raises(InputError, match="two labels"):
        read_labels(path, samples=["A", "b"])
    assert read_labels(path, samples=["b", "c"]) == {"b": "y", "c": "x"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        pytest.param("a," * 20_000 + "\n", "more than the limit", id="wide"),
        ("id,label\n", "no rows"),
        ("a1\na2\na3\n", "no column of labels"),
        ('id,label\na,"x\nb,y\nc,z\n', "line 2: a quotation mark"),
        ('id,name,label\na,"Big,x\nb,5",y\nc,z,y\n', "line 2: a quotation mark"),
        ("id,label\na,x\nb,Poa, L.\nc,z\n", "line 3: this row has 3 cells"),
        ("\0\1\2\3", "neither text nor a workbook"),
        ("PK\3\4 cut short", "not a readable workbook"),
    ],
)
def test_bad_tables(table, content, message):
    with pytest.raises(InputError, match=message):
        read_labels(table(content))


def test_a_remark_may_span_lines(table):
    path = table('id,label,remarks\na,x,"tall,\nlate"\nb,y,"Big" boy\n')
    assert read_labels(path) == {"a": "x", "b": "y"}


def test_a_csv_needs_no_pandas(table):
    code = (
        "import sys, pgrfast; pgrfast.read_labels(sys.argv[1]); assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, table(ROWS)], check=True)


@pytest.mark.parametrize(
    ("name", "count", "classes"),
    [
        ("passport-mcpd/example-germplasm-mcpd.xlsx", 2000, 1),
        ("passport-mcpd/accessions_2019_09_04.xlsx", 38, 1),
        ("passport-mcpd/accessions.csv", 6, 1),
        ("passport-mcpd/GN1000.csv", 1000, 3),
        ("passport-mcpd/MelothriaPendula_GEOQUAL.txt", 1064, 1),
        ("sunflower-baute/germplasm.poplist.txt", 280, 22),
        ("maize-282/mdp_metadata.csv", 281, 6),
        ("turtle-dart/testset_metadata.csv", 250, 30),
    ],
)
def test_real_passports(real_data, name, count, classes):
    labels = read_labels(real_data / name)
    assert (len(labels), len(set(labels.values()))) == (count, classes)


def test_real_label_files_come_out_as_written(real_data):
    for path in real_data.glob("*/labels*.csv"):
        assert read_labels(path) == dict(list(csv.reader(path.read_text().splitlines()))[1:])
