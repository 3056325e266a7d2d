"""BCF and PLINK 2 files give what the VCF that they were made from gives."""

import gzip
import sys

import numpy as np
import pytest

from pgrfast import InputError, read
from pgrfast.datasets import make_collection
from pgrfast.datasets.writers import write_vcf
from pgrfast.errors import MissingExtraError

HEADER = """##fileformat=VCFv4.2
##contig=<ID=1H>
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">
##FORMAT=<ID=AD,Number=R,Type=Integer,Description="">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t007\tb\tc
"""
DIPLOID_ROWS = [
    "G GT 0/0 1|0 ./.",
    "G,T GT:DP 1/2:9 2/2:1 0/1:.",
    "G GT:AD 0/.:1,1 1/1:4,4 0/0:1,0",
]
OTHER_ROWS = [
    "G GT:DP 0/0/1/1:9 1:9 .:0",
    "G,T GT:DP 0/0/1/2:9 2/2/2/2:9 0/0/./1:9",
    ". GT:DP 0/0:9 ./.:9 0/0:9",
    "G DP 1 2 3",
    f"{','.join('A' + 'C' * k for k in range(1, 12))} GT:DP 10/11:9 0/9:9 1/1:9",
]


def write_rows(path, rows):
    lines = [
        "\t".join(["1H", str(k), ".", "A", row.split()[0], ".", ".", ".", *row.split()[1:]]) + "\n"
        for k, row in enumerate(rows, 1)
    ]
    path.write_text(HEADER + "".join(lines))
    return path


def assert_same(one, other):
    assert (one.samples, one.sites.text) == (other.samples, other.sites.text)
    calls = one.calls(), other.calls()
    assert [calls[0].codings[k] for k in calls[0].coding_ids] == [
        calls[1].codings[k] for k in calls[1].coding_ids
    ]
    np.testing.assert_array_equal(calls[0].to_codes(), calls[1].to_codes())


@pytest.fixture
def to_bcf(outside):
    pytest.importorskip("cyvcf2")

    def convert(vcf, level=""):
        outside("bcftools", "view", f"-Ob{level}", "-o", vcf.with_suffix(".bcf"), vcf)
        return vcf.with_suffix(".bcf")

    return convert


@pytest.fixture
def to_pgen(outside):
    pytest.importorskip("pgenlib")

    def convert(vcf, *modifiers):
        flags = ["--allow-extra-chr", "--vcf-half-call", "m", "--memory", 640, "--threads", 1]
        outside(
            "plink2", "--vcf", vcf, *flags, "--make-pgen", *modifiers, "--out", vcf.parent / "g.1"
        )
        return vcf.parent / "g.1.pgen"

    return convert


@pytest.fixture
def panel(tmp_path):
    write_vcf(make_collection(37, 3000, 3).genotypes, tmp_path / "panel.vcf")
    return tmp_path / "panel.vcf"


@pytest.mark.parametrize("options", [{}, {"min_depth": 5}, {"min_sample_reads": 40}])
def test_bcf_equals_vcf(tmp_path, to_bcf, options):
    vcf = write_rows(tmp_path / "g.vcf", DIPLOID_ROWS + OTHER_ROWS)
    expected, found = read(vcf, **options), read(to_bcf(vcf), **options)
    assert_same(found, expected)
    assert found.provenance.dropped == expected.provenance.dropped


@pytest.mark.parametrize("modifiers", [[], ["vzs"]])
def test_pgen_equals_vcf(tmp_path, to_pgen, modifiers):
    vcf = write_rows(tmp_path / "g.vcf", DIPLOID_ROWS)
    pgen = to_pgen(vcf, *modifiers)
    for named in (pgen, pgen.with_suffix(".psam")):
        assert_same(read(named), read(vcf))


def test_a_generated_panel(panel, to_bcf, to_pgen):
    assert_same(read(to_bcf(panel)), read(panel))
    assert_same(read(to_pgen(panel)), read(panel))


def test_cut_and_damaged_files(panel, to_bcf, to_pgen, capfd):
    bcf, pgen = to_bcf(panel), to_pgen(panel)
    whole = bcf.read_bytes()
    plain, middle = gzip.decompress(whole), len(whole) // 2
    damaged = whole[:middle] + bytes(20) + whole[middle + 20 :]
    for content in (whole[:-28], whole[:middle], damaged, plain[:-10], plain[:50]):
        bcf.write_bytes(content)
        with pytest.raises(InputError, match=r"panel\.bcf"):
            read(bcf)
    pgen.write_bytes(pgen.read_bytes()[:-100])
    with pytest.raises(InputError, match="whole and from one export"):
        read(pgen)
    assert capfd.readouterr() == ("", "")


def test_pgen_companions(panel, to_pgen):
    pgen = to_pgen(panel)
    pgen.with_suffix(".psam").write_text("#IID\na\n")
    with pytest.raises(InputError, match="one export"):
        read(pgen)
    pgen.with_suffix(".pvar").unlink()
    with pytest.raises(InputError, match=r"\.pvar file is missing"):
        read(pgen)


@pytest.mark.parametrize(
    ("module", "extra", "head"), [("cyvcf2", "bcf", b"BCF\2\2"), ("pgenlib", "pgen", b"l\x1b\x10")]
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, module, extra, head):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "g").write_bytes(head + bytes(50))
    with pytest.raises(MissingExtraError, match=rf"pgrfast\[{extra}\]"):
        read(tmp_path / "g")
