"""Aligning two marker sets and merging several files, against calls kept as allele names."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgrfast import Genotypes, InputError, distance, read
from pgrfast.alignment import align
from pgrfast.alleles import match_alleles
from pgrfast.datasets import make_collection
from pgrfast.datasets.writers import write_bed, write_vcf
from pgrfast.io.merge import order as merge_order
from pgrfast.site_arrays import SiteArrays
from pgrfast.sites import Sites

OPPOSITE = str.maketrans("ACGT", "TGCA")
HEADER = (
    "##fileformat=VCFv4.2\n##contig=<ID=1>\n##contig=<ID=2>\n"
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"
)


@pytest.fixture
def vcf(tmp_path):
    """Write rows of "CHROM POS ID REF ALT calls...", or of "... ALT FORMAT calls..."."""

    def write(samples, *rows, keys="GT"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.vcf"
        lines = [[*row.split()[:5], ".", ".", ".", keys, *row.split()[5:]] for row in rows]
        path.write_text(HEADER + "".join("\t".join(line) + "\n" for line in [samples, *lines]))
        return path

    return write


def named_calls(genotypes):
    """{(marker ID, sample): sorted allele names} of every call that is not missing."""
    calls, sites = genotypes.calls(), genotypes.sites
    rows = zip(sites.ids, sites.alleles, calls.coding_ids, calls.to_codes(), strict=True)
    return {
        (marker, sample): sorted(names[k] for k in calls.codings[coding].genotypes[code - 1])
        for marker, names, coding, codes in rows
        for sample, code in zip(genotypes.samples, codes, strict=True)
        if code
    }


def random_panel(rng, samples, ploidy):
    """Sites, each with its alleles and every sample's call; a tenth are missing."""
    sites = []
    for k in range(120):
        names = [*map(str, rng.permutation(list("ACGT"))[: rng.choice([2, 2, 2, 3])])]
        calls = {
            s: sorted(rng.choice(names, ploidy).tolist()) for s in samples if rng.random() > 0.1
        }
        sites.append((f"{1 + k // 70} {10 + k} m{k}", names, calls))
    return sites


def rows_of(sites, samples, rng, keeps_reference=False):
    rows = []
    for place, names, calls in sites:
        order = names[:keeps_reference] + rng.permutation(names[keeps_reference:]).tolist()
        cells = ["/".join(str(order.index(a)) for a in calls.get(s, ())) or "." for s in samples]
        rows.append(" ".join([place, order[0], ",".join(order[1:]), *cells]))
    return rows


def truth(sites, samples):
    return {(p.split()[2], s): calls[s] for p, _, calls in sites for s in samples if s in calls}


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("A G", "a g", ("same", ())),
        ("A G", "G A", ("swapped", (1, 0))),
        ("A G", "T C", ("flipped", ())),
        ("A G", "A C", ("third allele", (0, 2))),
        ("A G", "G", ("swapped", (1,))),
        ("A", "G", ("swapped", (1,))),
        ("A G", "G 0", ("swapped", (1, 0))),
        ("A G", ". A", ("swapped", (1, 0))),
        ("A G", "0 1", ("unnamed", ())),
        ("120 124", "122 124", ("swapped", (2, 1))),
        ("A G", "A AT", None),
        ("A G", "A B", None),
        ("A T", "C G", None),
        ("AT A", "ATT AT", None),
        ("AT A", "A AT", ("swapped", (1, 0))),
    ],
)
def test_match_alleles(ours, theirs, expected):
    match = match_alleles(tuple(ours.split()), tuple(theirs.split()))
    assert (match and match[:2]) == expected


def test_in_vcf_an_insertion_is_no_swapped_deletion():
    assert match_alleles(("AT", "A"), ("A", "AT"), exact_reference=True) is None


@pytest.mark.parametrize("ploidy", [1, 2, 4])
def test_alignment_undoes_any_order_of_markers_and_alleles(vcf, ploidy):
    rng, samples = np.random.default_rng(ploidy), list("abcdefghijk")
    sites = random_panel(rng, samples, ploidy)
    one = read(vcf(samples, *rows_of(sites[:100], samples, rng)))
    two = read(vcf(samples, *rng.permutation(rows_of(sites[20:], samples, rng))))
    aligned = align(one, two)
    assert (aligned.matched_by, aligned.shared) == ("position", 80)
    assert named_calls(aligned.other) == truth(sites[20:100], samples)
    assert aligned.other.sites.alleles == aligned.reference.sites.alleles
    assert not distance(aligned.reference, other=aligned.other).diagonal().any()


def test_flips_mismatches_and_ambiguous_strands(vcf):
    one = read(vcf("a", "1 1 . A G 0/0", "1 2 . A G 0/0", "1 3 . A T 0/0", "1 4 . A G 1/1"))
    two = read(
        vcf("b", "Chr01 1 . C T 1/1", "Chr01 2 . A C 0/0", "Chr01 3 . A T 1/1", "Chr01 4 . G A 0/0")
    )
    aligned = align(one, two)
    assert aligned.other.to_dosage().tolist() == [[0, 2]]
    assert aligned.changes == {"flipped": 1, "swapped": 1, "mismatched": 1, "strand_unknown": 1}
    assert len(aligned.notes) == 5


def test_ids_serve_across_genome_builds_and_alleles_part_split_sites(vcf):
    one = read(vcf("a", "1 1 x A G 0/0", "1 1 y A C 0/1", "1 5 z A G 1/1"))
    moved = align(one, read(vcf("b", "2 5 z A G 0/1", "1 5 x A G 1/1")))
    assert (moved.matched_by, moved.other.to_dosage().tolist()) == ("ID", [[2, 1]])
    split = align(one, read(vcf("b", "1 1 . A C 1/1", "1 1 . A G 0/1")))
    assert split.other.to_dosage().tolist() == [[1, 2]]


def test_alignment_refusals(vcf):
    one = read(vcf("a", *(f"1 {k} . A T 0/0" for k in range(1, 50))))
    with pytest.raises(InputError, match="share no marker"):
        align(one, read(vcf("b", "2 1 . A T 0/0")))
    with pytest.raises(InputError, match="other alleles"):
        align(one, read(vcf("b", *(f"1 {k} . C G 0/0" for k in range(1, 50)))))
    with pytest.raises(InputError, match="share no marker"):
        align(Genotypes.from_dosage([[0, 1]]), Genotypes.from_dosage([[0, 1, 2]]))
    assert align(one, Genotypes.from_dosage([[0] * 49])).matched_by == "order"


def test_one_file_per_chromosome(tmp_path):
    whole = make_collection(21, 90, 3).genotypes
    write_vcf(whole.select(markers=slice(50)), tmp_path / "1.vcf")
    write_bed(whole.select(slice(None, None, -1), slice(50, None)), tmp_path / "2.bed")
    merged = read([tmp_path / "1.vcf", tmp_path / "2.bed"])
    assert (merged.samples, merged.markers) == (whole.samples, whole.markers)
    np.testing.assert_array_equal(merged.to_dosage(), whole.to_dosage())


@pytest.mark.parametrize("ploidy", [2, 4])
@pytest.mark.parametrize("absent", ["missing", "reference"])
@pytest.mark.parametrize("window_bytes", [1, 1 << 20])
@pytest.mark.parametrize("batches", [["a", "bcdefghij", "kl", "m"], [*"abcde", "fghij", *"klm"]])
def test_batches_of_samples(vcf, monkeypatch, ploidy, absent, window_bytes, batches):
    monkeypatch.setattr(merge_order, "_RUN_RECORDS", 8)
    monkeypatch.setattr(merge_order, "_WINDOW_BYTES", window_bytes)
    rng = np.random.default_rng(ploidy)
    sites = random_panel(rng, "".join(batches), ploidy)
    paths, expected, seen = [], {}, set()
    for samples in batches:
        own = [site for site in sites if rng.random() < 0.7]
        rows = rng.permutation(rows_of(own, samples, rng, absent == "reference"))
        parts = ([row for row in rows if row[0] == chromosome] for chromosome in "12")
        paths += [vcf(samples, *part) for part in parts]
        seen |= {place.split()[2] for place, _, _ in own}
        expected |= truth(own, samples)
        if absent == "reference":
            lacking = [site for site in sites if site not in own]
            filled = [(p, n, dict.fromkeys(samples, n[:1] * ploidy)) for p, n, _ in lacking]
            expected |= truth(filled, samples)
    with pytest.raises(InputError, match="--absent reference"):
        read(paths)
    merged = read(paths, absent=absent, threads=2)
    assert merged.shape == (13, len(seen))
    assert named_calls(merged) == {key: call for key, call in expected.items() if key[0] in seen}


def test_merging_agrees_with_bcftools(vcf, tmp_path, outside):
    paths = [
        vcf("a", "1 1 . A G 0/1", "1 2 . C T 1/1", "1 7 . G GT 0/1", "2 3 . T A ./."),
        vcf("b", "1 1 . A C 1/1", "1 7 . G A 1/1", "2 3 . T A 0/1"),
        vcf("c", "1 1 . A C,G 1/2", "1 9 . A T 0/1"),
    ]
    for path in paths:
        outside("bcftools", "view", "-Ob", "-o", f"{path}.bcf", path)
        outside("bcftools", "index", f"{path}.bcf")
    for absent, flags in {"missing": [], "reference": ["-0"]}.items():
        outside("bcftools", "merge", *flags, "-o", tmp_path / "all", *(f"{p}.bcf" for p in paths))
        ours, theirs = read(paths, absent=absent), read(tmp_path / "all")
        assert ours.shape == theirs.shape
        np.testing.assert_array_equal(distance(ours), distance(theirs))


def test_a_file_for_each_of_many_samples(vcf):
    dosage = np.random.default_rng(0).integers(0, 3, (19, 7))
    paths = [
        vcf(
            [f"s{k}"], *(f"1 {m + 1} . A G {('', '0/1', '1/1')[n]}" for m, n in enumerate(row) if n)
        )
        for k, row in enumerate(dosage)
    ]
    np.testing.assert_array_equal(read(paths, absent="reference").to_dosage(), dosage)


def test_nothing_need_be_said_if_no_site_is_absent(vcf):
    merged = read(
        [vcf("a", "1 1 . A G 0/0", "1 2 . A T 0/0"), vcf("b", "1 2 . T A 0/0", "1 1 . A G 0/1")]
    )
    assert merged.to_dosage().tolist() == [[0, 0], [1, 2]]
    assert list(merged.provenance.dropped.values()) == [1]


def test_flips_cost_the_markers_that_could_hide_one(vcf):
    merged = read(
        [vcf("a", "1 1 . A G 0/0", "1 2 . A T 0/0"), vcf("b", "1 1 . T C 1/1", "1 2 . A T 1/1")]
    )
    assert merged.to_dosage().tolist() == [[0], [2]]
    assert sum(merged.provenance.dropped.values()) == 2


def test_split_sites_find_their_equals(vcf):
    paths = [vcf("a", "1 1 . A G 0/1", "1 1 . A C 0/0"), vcf("b", "1 1 . A C 1/1")]
    assert read(paths, absent="reference").to_dosage().tolist() == [[1, 0], [0, 2]]


def test_ids_part_markers_that_share_a_position(vcf):
    paths = [vcf("a", "1 1 x A G 0/0", "1 1 y A G 0/1"), vcf("b", "1 1 y A G 1/1", "1 1 x A G 0/1")]
    assert read(paths).to_dosage().tolist() == [[0, 1], [1, 2]]


def test_a_shallow_call_does_not_become_reference(vcf):
    paths = [vcf("a", "1 1 . A G 1/1:2", keys="GT:DP"), vcf("b", "1 2 . A G 1/1:9", keys="GT:DP")]
    merged = read(paths, absent="reference", min_depth=5)
    np.testing.assert_array_equal(merged.to_dosage(), [[np.nan, 0], [0, 2]])
    assert read(paths, absent="reference", min_sample_reads=5).samples == ("b",)


def test_a_table_without_positions_is_matched_by_id(vcf, tmp_path):
    (tmp_path / "t.csv").write_text("marker,b,c\ny,TT,CT\nx,GG,GG\nw,AA,AC\n")
    paths = [vcf("a", "1 1 x A G 0/0", "1 2 y C T 0/1"), tmp_path / "t.csv"]
    merged = read(paths, samples_in="columns", absent="missing")
    np.testing.assert_array_equal(
        merged.select(markers=["x", "y"]).to_dosage(), [[0, 1], [2, 2], [2, 1]]
    )
    with pytest.raises(InputError, match="no reference allele"):
        read(paths, samples_in="columns", absent="reference")


def test_batches_may_share_a_control_and_single_samples_a_name(tmp_path):
    def files(**contents):
        for name, text in contents.items():
            (tmp_path / f"{name}.csv").write_text(f"marker,chrom,pos,{text}")
        return [tmp_path / f"{name}.csv" for name in contents]

    batches = files(one="a,check\nx,1,50,AA,AG\n", two="check,b\nx,1,50,AG,GG\n")
    singles = files(a="unknown\nx,1,50,AA\n", b="unknown\nx,1,50,AG\n")
    for paths, samples, dosage in (
        (batches, ("a", "check", "check.2", "b"), [0, 1, 1, 2]),
        (singles, ("a", "b"), [0, 1]),
    ):
        with pytest.raises(InputError, match="--rename-repeats"):
            read(paths)
        merged = read(paths, rename_repeats=True)
        assert (merged.samples, merged.to_dosage().ravel().tolist()) == (samples, dosage)


def test_merge_refusals(vcf):
    first = vcf("ab", "1 1 . A G 0/0 0/1")
    for other, message in {
        first: "given twice",
        vcf("ab", "1 1 . A G 1/1 0/1"): "the same site 1:1",
        vcf("bc", "1 2 . A G 0/0 0/1"): "shares some samples.*'b'",
    }.items():
        with pytest.raises(InputError, match=message):
            read([first, other])


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["1", "1H", "scaffold_1000001"]),
            st.integers(0, 10**11 - 1) | st.sampled_from([".", "1.5", "-3"]),
            st.lists(st.text("AC", min_size=1, max_size=6), min_size=1, max_size=3),
        )
    )
)
def test_site_arrays_equal_the_plain_columns(rows):
    sites = Sites.from_columns(range(len(rows)), *([row[k] for row in rows] for k in range(3)))
    ids, alleles = SiteArrays(sites).alleles()
    assert [alleles[k] for k in ids] == sites.alleles
    places = SiteArrays(sites).places(numbers := {})
    assert places.tolist() == [
        numbers[name.lower()] << 37 | position if position > 0 else 0
        for name, position in zip(sites.chromosomes, sites.positions.tolist(), strict=True)
    ]
