import gzip

import h5py
import numpy as np
import pandas as pd
import pytest
from tree_twins import hollow

from pgrfast import InputError
from pgrfast.io.matrix import read_matrix, write_matrix

NAMES = ["007", "PI 123 4", 'say "x", y', "NA", "Vitis × é", "a_very_long_accession_name"]
SMALL = [[0, 0.5, 2], [0.5, 0, 1.25], [2, 1.25, 0]]
TSV = "id\ta\tb\tc\na\t0\t0.5\t2\nb\t0.5\t0\t1.25\nc\t2\t1.25\t0\n"
PHYLIP = "3\na 0 0.5 2\nb 0.5 0 1.25\nc 2 1.25 0\n"


@pytest.fixture
def distances():
    d = hollow(np.random.default_rng(0).random((6, 6)) * 10.0 ** np.arange(-9, 9, 3))
    d[1, 2] = d[2, 1] = np.nan
    return d


@pytest.fixture
def read(tmp_path):
    def from_content(content):
        (tmp_path / "d").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_matrix(tmp_path / "d")

    return from_content


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("form", ["npy", "h5", "tsv", "csv", "phy", "TSV"])
def test_every_form_keeps_every_bit(form, dtype, distances, tmp_path):
    write_matrix(tmp_path / f"d.{form}", distances.astype(dtype), NAMES)
    found, names = read_matrix((tmp_path / f"d.{form}").rename(tmp_path / "no suffix"))
    np.testing.assert_array_equal(found.astype(dtype), distances.astype(dtype))
    assert names == (None if form == "npy" else NAMES)


@pytest.mark.parametrize("form", ["npy", "h5"])
@pytest.mark.parametrize("order", "CF")
def test_binary_forms_over_several_bands(form, order, tmp_path):
    d = np.random.default_rng(0).random((600, 600)).copy(order)
    write_matrix(tmp_path / f"d.{form}", d, [f"s{i}" for i in range(600)])
    np.testing.assert_array_equal(read_matrix(tmp_path / f"d.{form}").distances, d)


@pytest.mark.parametrize("spelling", ["NaN", "nan", "NA", "-nan", "#N/A", "NULL", ""])
def test_undefined_distances_in_any_spelling(spelling, read):
    found = read(TSV.replace("0.5", spelling)).distances
    np.testing.assert_array_equal(found, np.where(np.equal(SMALL, 0.5), np.nan, SMALL))


def test_pandas_and_h5py_read_a_rectangle(distances, tmp_path):
    for form in ["tsv", "h5"]:
        write_matrix(tmp_path / f"d.{form}", distances[1:3], NAMES[1:3], NAMES)
        with pytest.raises(InputError, match=r"two sets|no row for"):
            read_matrix(tmp_path / f"d.{form}")
    table = pd.read_csv(tmp_path / "d.tsv", sep="\t", index_col=0)
    assert (list(table.index), list(table.columns)) == (NAMES[1:3], NAMES)
    np.testing.assert_allclose(table, distances[1:3])
    with h5py.File(tmp_path / "d.h5") as file:
        assert file["columns"].asstr()[:].tolist() == NAMES
        np.testing.assert_array_equal(file["distances"], distances[1:3])


@pytest.mark.parametrize(
    "content",
    [
        TSV.removeprefix("id"),
        TSV.replace("\t", ","),
        TSV.replace("\t", ", "),
        TSV.replace("\t", ";").replace(".", ","),
        TSV.replace("\n", "\r\n").encode("utf-8-sig"),
        TSV.replace("\n", "\t\t\n\t\t\n"),
        TSV.replace("0.5", ".5").rstrip(),
        TSV.encode("utf-16"),
        gzip.compress(TSV.encode()),
        "Distances, 2024\n\n" + TSV,
        '"a" "b" "c"\n"a" 0 0.5 2\n"b" 0.5 0 1.25\n"c" 2 1.25 0\n',
        "id,a,b,c\nc,2,1.25,0\na,0,0.5,2\nb,0.5,0,1.25\n",
        TSV.replace("id\ta\tb\tc", "ID\tA\tB\tC"),
        "".join(f"\t{line}\n" for line in TSV.splitlines()),
        "a,b,c\n0,0.5,2\n0.5,0,1.25\n2,1.25,0\n",
        TSV.replace("\n", "\r"),
        PHYLIP.replace(" ", "\t"),
        "    3\na    0.000  0.500\n  2.000\nb    0.500  0.000\n  1.250\nc    2.0  1.25\n  0.0\n",
        "3\na\nb 0.5\nc 2 1.25\n",
    ],
)
def test_text_as_people_save_it(content, read):
    distances, names = read(content)
    assert (distances.tolist(), names) == (SMALL, ["a", "b", "c"])


def test_numbers_alone_and_workbooks(distances, tmp_path):
    np.savetxt(tmp_path / "d.txt", distances)
    found, names = read_matrix(tmp_path / "d.txt")
    np.testing.assert_array_equal(found, distances)
    assert names is None
    pytest.importorskip("openpyxl")
    pd.DataFrame(SMALL, NAMES[:3], NAMES[:3]).to_excel(tmp_path / "d.xlsx")
    found, names = read_matrix(tmp_path / "d.xlsx")
    assert (found.tolist(), names) == (SMALL, NAMES[:3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TSV.replace("1.25\t0", "far\t0"), "line 4.*'far'"),
        (TSV.replace("1.25\t0", "1.25"), "line 4: 2 distances, where 3"),
        (TSV.replace("\nc", "\nb"), "line 4: 'b' has a second row"),
        (TSV.replace("\nc", "\nx"), "line 4: 'x' is not among the columns"),
        (TSV[: TSV.index("\nc")], "no row for 'c'"),
        ("id,a,b,c,c\na,0,1,1,1\nb,1,0,1,1\nc,1,1,0,1\n", "header repeats 'c'"),
        ("0 .5 2\n.5 0 1\n2 1 0\n1 1 1\n", "line 4: more rows than columns"),
        (PHYLIP.replace("3", "4", 1), "line 2: 3 distances, where 4"),
        (PHYLIP + "d 1 1 1\n", "line 5: more than the 3 rows"),
        (PHYLIP[: PHYLIP.index("c")], "2 rows, but 3"),
        (b"\x93NUMPY\x01", "not a whole"),
    ],
)
def test_a_broken_matrix_is_explained(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        "id,m1,m2,m3\na,0,1,2\nb,1,0,2\nc,2,2,0\n",
        "0,1,2\n0,0,1\n2,0,0\n",
        pd.DataFrame(np.arange(60).reshape(3, 20) % 3).to_csv(),
        "A,C,G,T\nC,A,G,T\nG,G,A,T\n",
        "120,122,124\n122,120,120\n124,124,122\n",
        "##fileformat=VCFv4.2\n#CHROM\tPOS\n",
        b"\x6c\x1b\x01\x00\xff\n\x00\x80",
        "",
    ],
)
def test_genotypes_are_not_taken_for_a_matrix(content, read):
    assert read(content) is None


@pytest.mark.parametrize(("name", "message"), [("d.xyz", "end the name"), ("d.phy", "all against")])
def test_a_form_that_cannot_be_written(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_matrix(tmp_path / name, np.zeros((1, 2)), ["a"], ["b", "c"])
    assert not list(tmp_path.iterdir())
