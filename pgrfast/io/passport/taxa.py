"""Label text: what counts as no label, and the tidying of taxon names.

Two labels are one if they differ only in case, spacing or a botanical authority. Anything else,
however close, stays apart until a synonym table joins it. Codes and trait values keep the
spelling that the table uses most.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

from pgrfast.io.spelling import one_letter_less

RANKS = ("genus", "species", "subspecies", "subtaxa")

_BLANK = re.compile(
    r"[-–—?.]*|#?n/?a|n\.[ad]\.|#nv|<na>|nan|null|-9+|unknown|missing|undetermined|unidentified"
    r"|indet\.?|undet\.?|unk\.?|spp?\.|not (determined|identified|available)|#[a-z/0]+[!?]|-?\"+-?"
)
_UNDETERMINED = {"sp", "sp.", "spp", "spp.", "spec.", "indet", "indet.", "hybrid", "hybr."}
_RANK_WORDS = {"ssp": "subsp.", "subspecies": "subsp.", "variety": "var.", "forma": "f."} | {
    word: f"{word}." for word in ("subsp", "convar", "var", "subvar", "f", "nothosubsp")
}

_NAME = re.compile(
    r"(?P<genus>(?:× ?)?(?:[a-zë]{3,}|[a-z]\.)) (?P<cross>× ?|x )?"
    r"(?P<epithet>[a-zë][a-zë-]{2,}|sp\b)\.?(?P<tail>(?: .*)?)",
    re.IGNORECASE,
)
_LATIN_ENDING = re.compile(r"(?:[aeios]|um|on|or|er|ex|ix|ax)$")
_SUBTAXON = re.compile(rf" ({'|'.join(_RANK_WORDS)})(?:\. ?| )([a-zë-]{{3,}})(?= |$)", re.I)
# "L.", "(L.) Moench", "Torr. & A.Gray". A bare "Indica" or "(wild)" may name a group, so it stays.
_AUTHORITY = re.compile(
    r"(?=.*(?:[.&]|\) \w)| L$)(?: \(?(?:[A-ZÀ-ÞĀ-Ž][^\s\d()]*|ex|et|&|de|van"
    r"|(?:f|fil|al|em|emend|auct|hort)\.)\)?)+"
    r"(?:,? \d{4}\)?)?"
)
# Typed on a Cyrillic keyboard, these cannot be told from Latin letters by eye.
_LOOKALIKES = str.maketrans("асеорухАВСЕНКМОРТХ", "aceopyxABCEHKMOPTX")  # noqa: RUF001
_SURNAME = re.compile(r"[A-ZÀ-Þ][a-zß-ÿ]{2,}")


class _Taxon(NamedTuple):
    genus: str
    epithet: str
    below: list[str]  # such as "subsp. indica", and any words that were not understood

    def name(self, rank: str | None) -> str:
        if rank == "genus":
            return self.genus
        if self.epithet in _UNDETERMINED and not self.below:
            return ""
        below = self.below
        # Cutting "a × b" or "sp. 2" short would name another plant.
        if rank in ("species", "subspecies") and not self._needs_tail():
            below = [part for part in below if rank == "subspecies" and part.startswith("subsp.")]
        return " ".join([self.genus, self.epithet, *below])

    def _needs_tail(self) -> bool:
        words = " ".join(self.below).split()
        qualified = self.epithet in _UNDETERMINED or self.epithet == "aff."
        return qualified or any(word == "x" or word.startswith("×") for word in words)


def is_blank(text: str) -> bool:
    """Tell whether a cell is empty or holds a usual mark for a missing value."""
    return bool(_BLANK.fullmatch(text.strip().casefold()))


def are_taxa(cells: Collection[str]) -> bool:
    """Tell whether a column holds Latin names, whatever its heading.

    >>> are_taxa(["Poa annua L.", "Secale cereale"]), are_taxa(["Breeding line", "Spring type"])
    (True, False)
    """
    named = [_spaced(cell) for cell in cells if not is_blank(cell)]
    epithets = [name.split()[1] for name in named if _is_clean_binomial(name)]
    is_surely_latin = any(word.endswith(("a", "um", "us", "is", "ii", "ys")) for word in epithets)
    return is_surely_latin and len(epithets) >= 0.7 * len(named)


def name_key(label: str) -> str:
    """Return what all spellings of one label have in common."""
    key = _spaced(label).casefold().replace(" x ", "×")
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", re.sub(r" ?× ?", "×", key))


def compose_name(genus: str, species: str, subtaxon: str = "") -> str:
    """Join the three columns in which a passport keeps one name."""
    genus, species, subtaxon = (
        "" if is_blank(part) else _spaced(part) for part in (genus, species, subtaxon)
    )
    genus = genus.rstrip(".") if len(genus) > 3 else genus
    if not species or species.casefold() in _UNDETERMINED:
        return genus and f"{genus} sp."
    if species.casefold().startswith((f"{genus.casefold()} ", f"{genus[:1].casefold()}. ")):
        species = species.partition(" ")[2]
    if subtaxon.casefold().rstrip(".") in {*_RANK_WORDS, "group"}:
        subtaxon = ""
    return _spaced(f"{genus} {species} {subtaxon}")


def tidy_labels(
    written: Mapping[str, int], *, taxa: bool, rank: str | None, synonyms: Mapping[str, str]
) -> dict[str, str]:
    """Map each spelling to its label, or to "" if it gives none.

    ``written`` counts the rows of each spelling. ``taxa`` says that the column is known to hold
    taxon names. ``synonyms`` is keyed by :func:`synonym_key`.
    """
    spaced = {text: _spaced(text) for text in written}
    has_binomials = any(map(_is_clean_binomial, spaced.values()))
    parsed = list(filter(None, map(_parse, spaced.values()))) if taxa else []
    genera = {taxon.genus.casefold() for taxon in parsed if rank != "genus"}
    authors = _lone_authors(parsed)
    signs = "+" in spaced.values()  # then "-" is the other value of a trait
    labels = {}
    for text, label in spaced.items():
        if is_blank(label) and not (signs and label == "-"):
            labels[text] = ""
            continue
        label = _accepted(label, synonyms)
        taxon = _parse(label)
        if taxon and (taxon.name("species"), *taxon.below) in authors:
            taxon = taxon._replace(below=[])
        if taxon and (taxa or rank or _is_latin(taxon, has_binomials)):
            label = _accepted(taxon.name(rank), synonyms)
        elif has_binomials and label.casefold() in {"sp", "spp", *genera}:
            label = ""  # a genus alone is as undetermined as its "sp."
        labels[text] = label
    return _commonest_spellings(labels, written)


def synonym_key(label: str) -> str:
    """Return the key under which a name is looked up in a synonym table."""
    taxon = _parse(_spaced(label))
    return name_key((taxon and taxon.name(None)) or label)


def similar_names(names: Collection[str]) -> list[tuple[str, str]]:
    """Return pairs of labels that may be two spellings of one, in time linear in the labels.

    >>> similar_names(["Poa annua", "Poa anua", "Poa alpina", "Grp1", "Grp2"])
    [('Poa annua', 'Poa anua')]
    """
    sharing = defaultdict(set)
    shortened: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for name in names:
        for form in _loose_forms(name):
            sharing[form].add(name)
        if _is_clean_binomial(name) and len(words := _words(name)) == 2:
            for short in ((words[0], words[1]), (words[0][0], words[1]), (words[1],)):
                shortened[short].add(name)
    groups = [*sharing.values()]
    for name in names:  # "P. annua", "Poa cf. annua" and "Poa annua Gray" beside "Poa annua"
        words = [word for word in _words(name) if word not in ("cf", "aff")]
        if "×" not in name and {*_RANK_WORDS, "x", "group"}.isdisjoint(words):
            groups += [{name, whole} for whole in shortened.get(tuple(words[:2]), ())]
    return sorted({pair for group in groups for pair in combinations(sorted(group), 2)})


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def _loose_forms(name: str) -> set[str]:
    """Return the name without punctuation, and with each slip that a long word allows."""
    words = _words(name)
    forms = {"".join(words)} if any(map(str.isalpha, name)) else set()
    if len(unaccented := "".join(re.findall("[a-z0-9]", name.casefold()))) >= 8:
        forms.add(unaccented)  # rows that were saved in different encodings differ in the rest
    for place, word in enumerate(words):
        if len(word) >= 5 and word.isalpha() and len(name) >= 8:
            stem = re.sub(r"(?:us|um|a|is|e)$", "", word)
            before, after = "".join(words[:place]), "".join(words[place + 1 :])
            forms |= {before + slip + after for slip in (stem, *one_letter_less(word))}
    return forms


def _spaced(text: str) -> str:
    visible = text.replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFKC", visible).split())


def _accepted(label: str, synonyms: Mapping[str, str]) -> str:
    """Apply a synonym of the whole name or, failing that, of its species."""
    if not synonyms:
        return label
    if (whole := synonyms.get(synonym_key(label))) is not None:
        return whole
    taxon = _parse(label)
    if taxon and (species := synonyms.get(name_key(taxon.name("species")))):
        return " ".join([species, *taxon.below])
    return label


def _as_seen(label: str) -> str:
    """Drop GRIN-Global's italics, and make Latin the lookalike letters within Latin words."""
    label = label.replace("<i>", "").replace("</i>", "")
    return " ".join(
        word.translate(_LOOKALIKES) if len(word) == 1 or re.search("[A-Za-z]", word) else word
        for word in label.split(" ")
    )


def _parse(label: str) -> _Taxon | None:
    match = _NAME.fullmatch(_as_seen(label))
    if not match:
        return None
    epithet = match["epithet"].lower()
    if epithet in ("sp", "spp", "aff"):
        epithet += "."
    # The split gives: words, then (rank word, name, words) for each subtaxon.
    first, *rest = _SUBTAXON.split(match["tail"])
    below = _without_authority(first)
    for rank, name, words in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        below += [f"{_RANK_WORDS[rank.lower()]} {name.lower()}", *_without_authority(words)]
    cross = match["cross"] or ""
    return _Taxon(match["genus"].title(), cross.lower() + epithet, below)


def _lone_authors(taxa: Iterable[_Taxon]) -> set[tuple[str, ...]]:
    """Find species followed by an unabbreviated author, as in "Solanum pennellii Correll".

    A species has one author, so several such words, like Indica and Japonica, name groups.
    """
    tails = defaultdict(set)
    for taxon in taxa:
        if len(taxon.below) == 1 and _SURNAME.fullmatch(taxon.below[0]):
            tails[taxon.name("species")].add(taxon.below[0])
    return {(species, *words) for species, words in tails.items() if len(words) == 1}


def _without_authority(words: str) -> list[str]:
    return [] if not words or _AUTHORITY.fullmatch(words) else [words.strip()]


def _is_clean_binomial(label: str) -> bool:
    taxon = _parse(label)
    return bool(
        taxon
        and label.startswith(f"{taxon.genus} {taxon.epithet}")
        and _LATIN_ENDING.search(taxon.epithet)
    )


def _is_latin(taxon: _Taxon, among_binomials: bool) -> bool:
    """Judge a name in a column that may hold anything, where "North America" must stay as it is."""
    if taxon.epithet in ("sp.", "spp."):
        return True
    return among_binomials and bool(_LATIN_ENDING.search(taxon.epithet))


def _commonest_spellings(labels: dict[str, str], rows: Mapping[str, int]) -> dict[str, str]:
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, label in labels.items():
        if label:
            spellings[name_key(label)][label] += rows[text]
    if len(spellings) == 1 and len(next(iter(spellings))) <= 2:
        return labels  # case alone tells the classes apart, as in R and r, or AA, Aa and aa
    chosen = {
        key: min(uses, key=lambda label: (-uses[label], label)) for key, uses in spellings.items()
    }
    return {text: label and chosen[name_key(label)] for text, label in labels.items()}
