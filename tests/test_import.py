import pytest
from bgzf_writer import bgzf, bgzf_blocks
from vcf_cases import genotypes_of, random_vcf, record, slow_read

import pgrfast
from pgrfast import datasets
from pgrfast.io import streams

TEXT = random_vcf(8, 30, 200)


@pytest.fixture
def vcf(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 5000)
    (path := tmp_path / "calls.vcf.gz").write_bytes(bgzf(TEXT.encode()))
    return path


def test_the_store_holds_what_the_file_does(vcf, tmp_path, pgrfast_cli):
    result = pgrfast_cli("import", vcf, "-o", tmp_path / "panel.h5")
    markers, n_half_calls, _ = slow_read(TEXT)
    assert genotypes_of(pgrfast.read(tmp_path / "panel.h5")) == markers
    missing = sum(calls.count(None) for calls in markers) / (30 * len(markers))
    said = f"30 samples x {len(markers)} markers (vcf); {missing:.1%} missing"
    assert f"{said}; half calls: {n_half_calls}" in result.stderr


def test_filters_reach_the_library_and_are_reported(vcf, tmp_path, pgrfast_cli):
    flags = ["--min-depth", 5, "--min-maf", 0.05, "--thin", 20, "--seed", 4]
    result = pgrfast_cli("import", vcf, "-o", tmp_path / "panel.h5", *flags)
    stored = pgrfast.read(tmp_path / "panel.h5")
    expected = pgrfast.read(vcf, min_depth=5, min_maf=0.05, thin=20, seed=4)
    assert stored.markers == expected.markers
    assert stored.markers != pgrfast.read(vcf, min_depth=5, min_maf=0.05, thin=20).markers
    assert stored.provenance.dropped == expected.provenance.dropped
    for reason, count in (+expected.provenance.dropped).items():
        assert f"{reason}: {count:,}" in result.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"".join(bgzf_blocks(TEXT.encode(), 9000)[:-2]), "cut short"),
        (bgzf((TEXT + record(["0/1"]) + "\n").encode()), "tab-separated columns"),
    ],
    ids=["empty", "cut", "ragged"],
)
def test_bad_input_leaves_an_earlier_store_whole(vcf, tmp_path, pgrfast_cli, content, message):
    pgrfast.import_genotypes(vcf, store := tmp_path / "panel.h5")
    before = store.read_bytes()
    vcf.write_bytes(content)
    result = pgrfast_cli("import", vcf, "-o", store, "--force")
    assert result.exit_code == 1
    assert message in result.stderr
    assert store.read_bytes() == before
    assert sorted(tmp_path.iterdir()) == [vcf, store]


def test_nothing_is_replaced_unasked_and_an_input_never(tmp_path, pgrfast_cli):
    datasets.write_bed(pgrfast.Genotypes.from_dosage([[0, 1]]), bed := tmp_path / "a.bed")
    (tmp_path / "old.h5").touch()
    assert "already exists" in pgrfast_cli("import", bed, "-o", tmp_path / "old.h5").stderr
    for name in ("a.bed", "a.bim"):
        result = pgrfast_cli("import", bed, "-o", tmp_path / name, "--force")
        assert "is one of the inputs" in result.stderr
