"""However a user's table is damaged, it is read or refused with a message, and never crashes."""

import random
from functools import partial

import pytest
import text_writers as write

import pgrfast
from pgrfast.errors import PgrfastError

ROUNDS = 40
PANEL = write.make_panel(6, 5)
SIZES = ["98/98", "98/124", "124", "0"]
LONG_ROWS = [
    [sample, marker, *call]
    for sample, calls in zip(PANEL.samples, PANEL.spelled(["AA", "AG", "GG", "--"]), strict=True)
    for marker, call in zip(PANEL.markers, calls, strict=True)
]
GENOTYPES = {
    "dosage": write.delimited(write.table_rows(PANEL, [*"012", "NA"])),
    "letters": write.delimited(write.table_rows(PANEL, [*"ARGN"], "columns"), "\t"),
    "sizes": write.delimited(write.table_rows(PANEL, SIZES), ";"),
    "long": write.delimited([["sample", "marker", "allele 1", "allele 2"], *LONG_ROWS]),
} | {
    name: getattr(write, name)(PANEL)
    for name in [
        "hapmap",
        "ped",
        "raw",
        "dart_one_row",
        "dart_two_row",
        "genetix",
        "genepop",
        "structure",
    ]
}
PASSPORT = write.delimited(
    [["ACCENUMB", "GENUS", "SPECIES"], *([s, "Poa", "annua L."] for s in PANEL.samples)]
)
PIECES = [*',;\t "\n\r#*-0.A/', "", "NA", "Pop", "sample", "Total", "1e9", "²", "9" * 30]


def damaged(text, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 1, 1, 3, 20, 80, len(text)])
        text = text[:start] + rng.choice([*PIECES, text[start:end] * 2]) + text[end:]
    return text


@pytest.mark.parametrize("name", [*GENOTYPES, "passport"])
def test_damage_gives_a_result_or_a_message(tmp_path, name):
    rng, path, outcomes = random.Random(name), tmp_path / "file", set()
    read = partial(pgrfast.read, known_samples=PANEL.samples, threads=1)
    if name == "passport":
        read = partial(pgrfast.read_labels, samples=PANEL.samples)
    for _ in range(ROUNDS):
        path.write_bytes(damaged(GENOTYPES.get(name, PASSPORT), rng).encode())
        try:
            read(path)
            outcomes.add("read")
        except PgrfastError as error:
            outcomes.add("refused" if str(error).startswith(str(path)) else str(error))
    assert outcomes == {"read", "refused"}
