import gzip
import itertools
import random

import numpy as np
import pytest
from bgzf_writer import bgzf
from vcf_cases import COLUMNS, KINDS, genotypes_of, random_vcf, record, slow_read, vcf_text

import pgrfast
from pgrfast.coding import DIPLOID, Coding
from pgrfast.io import streams, vcf
from pgrfast.io.options import ReadOptions

FIRST_LINE = 8  # of data


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "calls.vcf"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return pgrfast.read(path, **options)

    return read


def assert_same(one, other):
    assert (one.samples, one.sites.text) == (other.samples, other.sites.text)
    first, second = one.calls(slice(None)), other.calls(slice(None))
    assert np.array_equal(first.planes, second.planes)
    assert [first.codings[k] for k in first.coding_ids] == [
        second.codings[k] for k in second.coding_ids
    ]


@pytest.mark.parametrize("n_samples", [1, 2, 7, 8, 17, 63, 64, 65, 128, 131])
def test_calls_equal_those_of_the_slow_reader(read, simd, n_samples):
    text = random_vcf(n_samples, n_samples, 50)
    text += random_vcf(1, n_samples, 50, ["haploid", "diploid", "tetraploid"], ["GT"])
    text += random_vcf(2, n_samples, 50, ["triallelic", "sex chromosome", "ten alleles"], ["GT"])
    expected, n_half_calls, _ = slow_read(text)
    panel = read(text)
    assert genotypes_of(panel) == expected
    assert panel.provenance.dropped["half calls"] == n_half_calls
    padding = np.unpackbits(panel.calls(slice(None)).planes, axis=1, bitorder="little")
    assert not padding[:, n_samples:].any()


@pytest.mark.parametrize("min_depth", [1, 5])
def test_depths_equal_those_of_the_slow_reader(tmp_path, simd, min_depth):
    (path := tmp_path / "calls.vcf").write_text(text := random_vcf(min_depth, 70, 60))
    expected, _, reads = slow_read(text, min_depth)
    source = vcf.open_source(path, ReadOptions(min_depth=min_depth, count_reads=True))
    assert genotypes_of(pgrfast.Genotypes.from_source(source)) == expected
    assert source.reads.tolist() == reads


@pytest.mark.parametrize("kind", KINDS)
def test_calls_equal_the_allele_indices_of_cyvcf2(read, tmp_path, kind):
    cyvcf2 = pytest.importorskip("cyvcf2")
    panel = read(random_vcf(3, 70, 30, [kind]))
    expected = [
        [None if -1 in call[:-1] else tuple(sorted(call[:-1])) for call in variant.genotypes]
        for variant in cyvcf2.VCF(tmp_path / "calls.vcf")
    ]
    assert genotypes_of(panel) == expected


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bgzf])
def test_result_ignores_compression_threads_and_chunks(read, monkeypatch, compress):
    text = random_vcf(4, 90, 150).encode()
    whole = read(text, threads=1)
    monkeypatch.setattr(streams, "CHUNK_BYTES", 1500)
    chunked = read(compress(text), threads=3)
    assert_same(chunked, whole)
    assert chunked.provenance.dropped == whole.provenance.dropped


def test_a_few_wide_markers_leave_the_others_at_two_bits(read):
    cells = [["0/0", "0/1"], ["0/0/1/1", "."], ["1/1", "2/2"], [".", "./././."], ["1|0", "./."]]
    calls = read(vcf_text(2, [record(row, alt="G,T") for row in cells])).calls(slice(None))
    multi = Coding(((1, 1), (2, 2)))
    expected = [DIPLOID, Coding.biallelic(4), multi, DIPLOID, DIPLOID]
    assert [calls.codings[k] for k in calls.coding_ids] == expected


def test_every_short_genotype_at_one_site(read, simd):
    cells = [*"0123456789", *(f"{a}/{b}" for a, b in itertools.product(range(10), repeat=2))]
    text = vcf_text(len(cells), [record(cells, alt=",".join("G" * 9))])
    (coding,) = read(text).calls(slice(None)).codings
    assert list(coding.genotypes) == sorted(set(slow_read(text)[0][0]))
    assert genotypes_of(read(text)) == slow_read(text)[0]


def test_a_site_with_thousands_of_genotypes(read, simd):
    cells = [f"{a}|{b}" for a, b in itertools.product(range(60), repeat=2)]
    text = vcf_text(len(cells), [record(cells, alt=",".join("G" * 59))] * 2)
    assert genotypes_of(read(text)) == slow_read(text)[0]


def test_rare_spellings(read, simd):
    lines = [record(["|0|1", "/1", "01/0"]), record(["5:0/1", "7", "2:1/1"], "DP:GT")]
    assert genotypes_of(read(vcf_text(3, lines))) == [
        [(0, 1), (1,), (0, 1)],
        [(0, 1), None, (1, 1)],
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_names_are_text(read, encoding):
    samples = ["02003", "1E3", "NA", "PI 123_4", "Solanum × é"]
    lines = [f"{name}\t5\t.\tA\tG\t.\t.\t.\tGT" + "\t0/1" * 5 for name in ("1H", "29", "a=b c")]
    panel = read("\n".join(["\t".join([COLUMNS, *samples]), *lines, ""]).encode(encoding))
    assert (panel.samples, panel.markers) == (tuple(samples), ("1H:5", "29:5", "a=b c:5"))


SAVED_AS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n") + "\t\t \n",
    "no last newline": str.rstrip,
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no meta lines": lambda text: text[text.index("#CHROM") :],
    "title": lambda text: "Calls of May\n" + text,
    "lower case header": lambda text: text.replace(COLUMNS, COLUMNS.lower()),
    "header repeated": lambda text: text + text[: text.index("\n1\t") + 1],
    "comment": lambda text: text + "# checked\n",
}


@pytest.mark.parametrize("keys", ["GT", "GT:DP"])
@pytest.mark.parametrize("change", SAVED_AS)
def test_files_as_people_save_them(read, simd, change, keys):
    text = random_vcf(5, 64, 12, ["diploid", "tetraploid", "triallelic"], [keys])
    assert_same(read(SAVED_AS[change](text)), read(text))


GOOD = ["0/0", "0/1", "1/1"]
FAULTS = [
    (record(GOOD[:2]), "has 11 tab-separated columns, but the header's 3 samples need 12"),
    (record([*GOOD, "0/0"]), "has 13 tab-separated columns"),
    (record(["0/0:0/0", "0/0"]), "has 11 tab-separated columns"),
    (record(GOOD).replace("\t", " "), "has 1 tab-separated columns"),
    (record(["0/0", "A/G", "0/0"]), "sample 's1' has the call 'A/G', but a GT looks like"),
    (record(["0/0", "0/0", "1-Jan"]), "sample 's2' has the call '1-Jan'"),
    (record(["0/", "0/0", "0/0"]), "sample 's0' has the call '0/'"),
    (record(["0/0", "0/0", ""]), "sample 's2' has the call ''"),
    (record(["0/0", "0/\0", "\0"]), "sample 's1' has the call"),
    (record(["0/0", "0/2", "0/0"]), "sample 's1' has the call '0/2', but ALT lists only 1"),
    (record(["0/0", "0/4294967296", "0/0"]), "sample 's1' .* ALT lists only 1"),
    (record(["0/0", "0/0", "/".join("0" * 255)]), "sample 's2' .* limit of 254 alleles"),
    (COLUMNS + "\ts0\ts2\ts1", "a second #CHROM line names other samples"),
]


@pytest.mark.parametrize(("line", "message"), FAULTS, ids=range(len(FAULTS)))
def test_a_bad_line_is_named(read, simd, monkeypatch, line, message):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 1000)
    text = vcf_text(3, [record(GOOD)] * 100 + ["", line] + [record(GOOD)] * 30)
    with pytest.raises(pgrfast.InputError, match=f"calls.vcf, line {FIRST_LINE + 101}: {message}"):
        read(text, threads=2)


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bgzf])
def test_random_damage_gives_the_right_calls_or_a_message(read, compress):
    rng = random.Random(9)
    text = random_vcf(9, 5, 6, ["diploid", "tetraploid", "triallelic"], ["GT", "GT:DP"])
    whole, n_refused = compress(text.encode()), 0
    for _ in range(120):
        damaged = bytearray(whole)
        at = rng.randrange(text.index("\n1\t") + 2 if compress is bytes else 4, len(whole) - 3)
        damaged[at : at + rng.randint(0, 2)] = rng.choices(b"\t\n012./|:x", k=rng.randint(0, 2))
        try:
            calls = genotypes_of(read(bytes(damaged), format="vcf"))
        except pgrfast.InputError:
            n_refused += 1
        else:
            assert calls == slow_read(damaged.decode() if compress is bytes else text)[0]
    assert n_refused > 30


def test_too_many_genotypes_at_a_site_are_refused(read):
    cells = [f"{a}/{b}" for a, b in itertools.combinations(range(363), 2)]
    with pytest.raises(pgrfast.InputError, match="limit of 65,535 different genotypes"):
        read(vcf_text(len(cells), [record(cells, alt=",".join("G" * 362))]))


@pytest.mark.parametrize(("cells", "keys"), [(GOOD, "GT"), ([f"{c}:9" for c in GOOD], "GT:DP")])
def test_a_plain_file_cut_within_a_line_is_an_error(read, cells, keys):
    text = vcf_text(3, [record(cells, keys)] * 2)
    for n_lost in range(3 if keys == "GT:DP" else 2, len(record(cells, keys))):
        with pytest.raises(pgrfast.InputError, match=f"line {FIRST_LINE + 1}: .*(middle|call)"):
            read(text[:-n_lost])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("##fileformat=VCFv4.2\n##source=x\n", "has no #CHROM line"),
        ("##fileformat=VCFv4.2\n" + record(GOOD) + "\n", "line 2: data comes before"),
        (COLUMNS.removesuffix("\tFORMAT") + "\n", "no samples"),
        (COLUMNS.replace("\t", " ") + " a b\n", "with a tab between"),
        (COLUMNS + "\ta\t\tb\n", "sample number 2 has no ID"),
        (COLUMNS + "\ta\tb\ta\n", "more than once: 'a'"),
        (vcf_text(1, []), "no data lines"),
        (vcf_text(1, [record(["3"], "DP")]), "none of its sites has a GT field"),
    ],
    ids=range(8),
)
def test_a_file_without_usable_genotypes_says_why(read, text, message):
    with pytest.raises(pgrfast.InputError, match=message):
        read(text)


def test_sites_without_gt_are_counted(read):
    panel = read(vcf_text(3, [record(GOOD), record("123", "DP", position=2)]))
    assert (panel.markers, panel.provenance.dropped) == (("m1",), {"sites without GT": 1})


def test_a_depth_filter_needs_depths(read):
    with pytest.raises(pgrfast.InputError, match="no DP or AD"):
        read(vcf_text(3, [record(GOOD)]), min_depth=5)


def test_local_allele_depths_count_as_reads(read):
    text = vcf_text(2, [record(["0/1:1:2,3", "0/1:1:2,2"], "GT:LAA:LAD")])
    assert genotypes_of(read(text, min_depth=5)) == [[(0, 1), None]]


def test_the_conformance_files_of_the_specification(real_data):
    n_read = 0
    for path in (real_data / "hts-specs-vcf").glob("*/*.vcf"):
        text = path.read_text()
        if "\tFORMAT\t" in text and (expected := slow_read(text)[0]):
            assert genotypes_of(pgrfast.read(path)) == expected, path
            n_read += 1
        else:
            with pytest.raises(pgrfast.InputError, match="has no genotypes"):
                pgrfast.read(path)
    assert n_read > 40


def test_a_real_collection(real_data):
    panel = pgrfast.read(real_data / "kingfisher-rad" / "todi.unlinked.85.vcf.gz")
    assert panel.shape == (83, 1892)
    assert np.isnan(panel.to_dosage()).mean() == pytest.approx(0.081, abs=5e-4)
