import random
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from vcf_cases import genotypes_of, random_vcf, record, slow_read, vcf_text

import pgrfast
from pgrfast import Genotypes, datasets
from pgrfast.blocks import MarkerBlock
from pgrfast.calls import Calls
from pgrfast.io import streams
from pgrfast.io.filters.thinning import thin
from pgrfast.parallel import ranges
from pgrfast.sites import Sites


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 30_000)


@pytest.fixture(scope="module")
def raw_vcf(tmp_path_factory):
    """Diploid calls as a variant caller leaves them: indels, rare alleles and shallow samples."""
    rng = random.Random(2)
    coverage = [rng.choice([3, 12, 30, 30]) for _ in range(50)]
    lines = []
    for position in range(1, 601):
        reference, alt = rng.choice([("A", "G"), ("C", "T"), ("T", "G"), ("AT", "A"), ("A", "AC")])
        frequency, missing = rng.random() ** 4, rng.random() * 0.3
        cells = []
        for most in coverage:
            depth = rng.randint(0, most) * (rng.random() > missing)
            call = "/".join(str(int(rng.random() < frequency)) for _ in range(2))
            cells.append(f"{call if depth else './.'}:{depth}")
        lines.append(record(cells, "GT:DP", alt, position, reference))
    path = tmp_path_factory.mktemp("raw") / "raw.vcf"
    path.write_text(vcf_text(len(coverage), lines))
    return path


def assert_equal_calls(ours, path):
    theirs = pgrfast.read(path)
    assert (ours.samples, ours.markers) == (theirs.samples, theirs.markers)
    assert 0 < ours.shape[1] < 600
    np.testing.assert_array_equal(ours.to_dosage(), theirs.to_dosage())


def test_marker_filters_agree_with_vcftools(raw_vcf, tmp_path, outside):
    flags = "--minDP 5 --remove-indels --max-missing 0.5 --maf 0.05 --recode"
    outside("vcftools", "--vcf", raw_vcf, *flags.split(), "--out", tmp_path / "theirs")
    ours = pgrfast.read(raw_vcf, min_depth=5, snps_only=True, min_call_rate=0.5, min_maf=0.05)
    assert_equal_calls(ours, tmp_path / "theirs.recode.vcf")


def test_sample_and_marker_filters_agree_with_plink2(raw_vcf, tmp_path, outside):
    flags = "--vcf-min-dp 3 --snps-only --mind 0.4 --geno 0.2 --maf 0.05 --make-bed"
    outside("plink2", "--vcf", raw_vcf, *flags.split(), "--out", tmp_path / "theirs")
    filters = {"min_sample_call_rate": 0.6, "min_call_rate": 0.8, "min_maf": 0.05}
    ours = pgrfast.read(raw_vcf, min_depth=3, snps_only=True, **filters)
    assert len(ours) < 50
    assert_equal_calls(ours, tmp_path / "theirs.bed")


def test_samples_with_few_reads_are_dropped(raw_vcf):
    reads = slow_read(raw_vcf.read_text())[2]
    limit = sorted(reads)[20]
    panel = pgrfast.read(raw_vcf, min_sample_reads=limit)
    assert panel.samples == tuple(f"s{k}" for k, count in enumerate(reads) if count >= limit)
    assert panel.provenance.dropped == {f"samples with under {limit:,} reads": 20}


def test_what_each_filter_removed_adds_up(raw_vcf):
    filters = {"snps_only": True, "min_call_rate": 0.7, "min_maf": 0.02, "thin": 40}
    panel = pgrfast.read(raw_vcf, **filters)
    assert panel.shape == (50, 40)
    assert len(+panel.provenance.dropped) == 4
    assert panel.provenance.dropped.total() == 600 - 40


def slow_minor_frequency(calls):
    copies = Counter(allele for call in calls if call for allele in call)
    return (copies.total() - max(copies.values())) / copies.total() if copies else 0


SLOW_RULES = [
    ({"min_call_rate": 0.9}, lambda calls: calls.count(None) * 10 <= len(calls)),
    ({"min_maf": 0.1}, lambda calls: slow_minor_frequency(calls) >= 0.1),
    ({"drop_heterozygous": True}, lambda calls: all(len(set(call)) == 1 for call in calls if call)),
]


@pytest.mark.parametrize(("filters", "keeps"), SLOW_RULES, ids=["rate", "maf", "heterozygous"])
def test_filters_handle_any_ploidy_and_alleles(tmp_path, filters, keeps):
    (path := tmp_path / "any.vcf").write_text(text := random_vcf(6, 70, 150))
    markers = slow_read(text)[0]
    expected = [*filter(keeps, markers)]
    assert 0 < len(expected) < len(markers)
    assert genotypes_of(pgrfast.read(path, **filters)) == expected


def test_which_alleles_make_a_snp(tmp_path):
    snps = [("A", "G"), ("a", "c,t"), ("A", "."), ("1", "2"), ("A", "B")]
    others = [("AT", "A"), ("A", "G,GT"), ("A", "*"), ("A", "<DEL>"), ("+", "-"), ("I", "D")]
    rows = enumerate([*others, *snps, *others])
    lines = [record(["0/0"], "GT", alt, at, reference) for at, (reference, alt) in rows]
    (path := tmp_path / "kinds.vcf").write_text(vcf_text(1, lines).replace("\tm", "\tID-"))
    assert pgrfast.read(path, snps_only=True).markers == tuple(f"ID-{at}" for at in range(6, 11))


def test_bands_have_frequencies_but_are_no_snps(tmp_path):
    bands = [[1, 1, 0], [1, 0, 0], [1, 1, 0], [1, 0, 1]]
    Genotypes.from_dosage(bands, markers="abc", dominant=True).save(path := tmp_path / "bands.h5")
    assert pgrfast.read(path, min_maf=0.25, drop_heterozygous=True).markers == ("b", "c")
    with pytest.raises(pgrfast.InputError, match=r"leave no marker \(markers that are no SNPs: 3"):
        pgrfast.read(path, snps_only=True)


def test_every_format_gives_the_same_selection(tmp_path):
    panel = datasets.make_collection(n_samples=60, n_markers=900, n_species=4).genotypes
    datasets.write_bed(panel, tmp_path / "a.bed")
    datasets.write_vcf(panel, tmp_path / "a.vcf")
    panel.save(tmp_path / "a.h5")
    filters = {"min_sample_call_rate": 0.95, "min_maf": 0.1, "thin": 100, "seed": 3}
    first, *others = (
        pgrfast.read(tmp_path / f"a.{end}", **filters) for end in ("bed", "vcf", "h5")
    )
    assert first.shape[0] < 60
    for other in others:
        assert (other.samples, other.markers) == (first.samples, first.markers)
        np.testing.assert_array_equal(other.to_dosage(), first.to_dosage())


def numbered_blocks(n_markers, block_size, n_bytes=4):
    """Each marker carries its own number, as its name and as its calls."""
    for part in ranges(n_markers, block_size):
        numbers = np.arange(part.start, part.stop, dtype="<u4")
        planes = np.tile(numbers[:, None], n_bytes // 4).view(np.uint8).repeat(2, axis=0)
        yield MarkerBlock(Calls.uniform(8 * n_bytes, planes), Sites.from_columns(numbers.tolist()))


def thinned(n_markers, block_size, n_wanted, seed):
    blocks = list(thin(numbered_blocks(n_markers, block_size), n_wanted, seed))
    names = [int(name) for block in blocks for name in block.sites.names]
    assert names == [n for block in blocks for n in block.calls.planes[::2].view("<u4")[:, 0]]
    return names


@pytest.mark.parametrize("n_wanted", [1, 50, 1999, 2000, 5000])
def test_thinning_ignores_block_size(n_wanted):
    keys = np.random.PCG64(7).random_raw(2000)
    expected = sorted(np.argsort(keys)[:n_wanted].tolist())
    for block_size in (7, 300, 2000):
        assert thinned(2000, block_size, n_wanted, seed=7) == expected


def test_thinning_favours_no_part_of_the_input():
    chosen = np.concatenate([thinned(100, 30, 20, seed) for seed in range(200)])
    assert np.bincount(chosen // 20) == pytest.approx(800, rel=0.1)


def test_thinning_needs_no_more_memory_for_more_input():
    def peak(n_markers):
        tracemalloc.start()
        list(thin(numbered_blocks(n_markers, 200, n_bytes=1024), 500, seed=0))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(40_000) < 1.3 * peak(2000)


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"min_call_rate": 80}, "min_call_rate is a share from 0 to 1"),
        ({"min_maf": float("nan")}, "min_maf is a share"),
        ({"thin": 0}, "thin is a whole number from 1"),
        ({"min_depth": 2.5}, "min_depth is a whole number"),
        ({"min_call_rate": 1, "min_depth": 5}, "The filters leave no marker"),
        ({"min_sample_reads": 10**6}, "only samples with under 1,000,000 reads; the best has"),
    ],
)
def test_limits_that_cannot_work_are_explained(raw_vcf, filters, message):
    with pytest.raises(pgrfast.InputError, match=message):
        pgrfast.read(raw_vcf, **filters)


@pytest.mark.parametrize("keyword", ["min_depth", "min_sample_reads"])
def test_depth_filters_are_refused_where_there_is_no_depth(tmp_path, keyword):
    Genotypes.from_dosage([[0, 1]]).save(path := tmp_path / "panel.h5")
    with pytest.raises(pgrfast.InputError, match="only VCF and BCF"):
        pgrfast.read(path, **{keyword: 5})
