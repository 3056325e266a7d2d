"""Generated VCFs, and a slow, obvious reader to compare with."""

import random
import re

COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
META = [
    "##fileformat=VCFv4.2",
    "##contig=<ID=1>",
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
    '##FORMAT=<ID=AD,Number=.,Type=Integer,Description="Reads of each allele">',
    '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Reads">',
    '##FORMAT=<ID=XX,Number=1,Type=String,Description="Anything">',
]
KINDS = {  # the ploidies and the number of alleles
    "diploid": ([2], 2),
    "haploid": ([1], 2),
    "triploid": ([3], 2),
    "tetraploid": ([4], 2),
    "hexaploid": ([6], 2),
    "decaploid": ([10], 3),
    "mixed": ([1, 2, 4], 2),
    "triallelic": ([2], 3),
    "sex chromosome": ([1, 2], 2),
    "ten alleles": ([1, 2], 10),
    "eleven alleles": ([2], 11),
    "microsatellite": ([2, 4], 40),
}
FORMATS = ["GT", "GT:DP", "GT:AD:XX:DP", "GT:XX:AD"]


def vcf_text(n_samples, lines):
    header = "\t".join([COLUMNS, *(f"s{k}" for k in range(n_samples))])
    return "\n".join([*META, header, *lines, ""])


def record(cells, keys="GT", alt="G", position=1, reference="A"):
    return "\t".join(
        ["1", str(position), f"m{position}", reference, alt, ".", ".", ".", keys, *cells]
    )


def random_vcf(seed, n_samples, n_lines, kinds=tuple(KINDS), formats=FORMATS):
    """Runs of lines of one kind, some with calls missing in every way and some with none."""
    rng = random.Random(seed)
    lines = []
    while len(lines) < n_lines:
        kind, keys = rng.choice(kinds), rng.choice(formats)
        for _ in range(rng.randint(1, 4)):
            lines.append(_random_record(rng, n_samples, *KINDS[kind], keys, len(lines) + 1))
    return vcf_text(n_samples, lines)


def _random_record(rng, n_samples, ploidies, n_alleles, keys, position):
    missing, half, short = rng.choice([0, 0.1, 0.1, 0.4, 1]), rng.choice([0, 0, 0.03]), rng.random()
    weights = [rng.random() ** 3 + 1e-3 for _ in range(n_alleles)]
    cells = []
    for _ in range(n_samples):
        alleles = rng.choices([*map(str, range(n_alleles))], weights, k=rng.choice(ploidies))
        if rng.random() < missing:
            alleles = ["."] * (rng.randint(1, len(alleles)) if short < 0.3 else len(alleles))
        elif rng.random() < half:
            alleles[rng.randrange(len(alleles))] = "."
        values = {
            "GT": rng.choice("/|").join(alleles),
            "DP": rng.choice([".", "0", "4", "5", "17", "905", "1200", "123456"]),
            "AD": rng.choice([".", "0,0", "2,2", "2,3", "4,.", "100,0,7"]),
            "XX": "x" * rng.choice([1, 1, 3, 70]),
        }
        fields = [values[key] for key in keys.split(":")]
        cells.append(":".join(fields[: rng.choice([1, 2, 9, 9, 9, 9])]))
    alt = ",".join("G" + "T" * k for k in range(n_alleles - 1))
    return record(cells, keys, alt, position)


def slow_read(text, min_depth=0):
    """Each marker's sorted calls (None if missing), the half calls, and the reads per sample."""
    markers, n_half_calls, reads = [], 0, {}
    for line in filter(str.strip, text.splitlines()):
        columns = line.split("\t")
        if line.startswith("#") or "GT" not in (keys := columns[8].split(":")):
            continue
        depth_key = next((key for key in ("DP", "AD") if key in keys), None)
        markers.append([])
        for sample, cell in enumerate(line.rstrip().split("\t")[9:]):
            fields = dict(zip(keys, cell.split(":"), strict=False))
            alleles = re.split("[/|]", fields.get("GT", ".").lstrip("/|"))
            depth = sum(map(int, re.findall(r"\d+", fields.get(depth_key, ""))))
            reads[sample] = reads.get(sample, 0) + depth
            if depth_key and depth < min_depth and alleles[0] != ".":
                alleles = ["."]
            n_half_calls += "." in alleles and set(alleles) != {"."}
            markers[-1].append(None if "." in alleles else tuple(sorted(map(int, alleles))))
    return markers, n_half_calls, list(reads.values())


def genotypes_of(panel):
    """The calls of a `Genotypes`, in the form that `slow_read` gives."""
    calls = panel.calls(slice(None))
    tables = [[None, *coding.genotypes] for coding in calls.codings]
    rows = zip(calls.coding_ids, calls.to_codes().tolist(), strict=True)
    return [[tables[coding][code] for code in codes] for coding, codes in rows]
