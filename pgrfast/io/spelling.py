"""Matching IDs that were typed twice, in time linear in the number of IDs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

# Beyond this many unmatched IDs nearly every ID is one slip away from some other.
_MOST_IDS_FOR_SLIPS = 20_000


def fold(text: str) -> str:
    """Return an ID without the differences that never matter: letter case and spaces."""
    if not text.isascii():  # macOS keeps an accent apart from its letter
        text = unicodedata.normalize("NFKC", text).replace("\u200b", "")
    return "".join(text.split()).casefold()


def fold_each(texts: Iterable[object]) -> list[str]:
    """`fold` in one pass over one string, which is ten times as fast on a long column."""
    return fold("\0".join([*map(str, texts), ""])).split("\0")[:-1]


def one_letter_less(word: str) -> set[str]:
    """Return the word with each letter left out in turn.

    Two words one slip apart (a letter added, lost, changed or exchanged with the next) share one
    of these, or one is among the other's.
    """
    return {word[:place] + word[place + 1 :] for place in range(len(word))}


def match_ids(samples: Sequence[str], ids: Collection[str]) -> dict[str, str]:
    """Map each sample to its ID: the same text, or the only one that folds to the same.

    >>> match_ids(["b73", "Mo17", "W22"], {"B73 ", "Mo17", "W-22"})
    {'Mo17': 'Mo17', 'b73': 'B73 '}
    """
    matches = {sample: sample for sample in samples if sample in ids}
    if len(matches) == len(samples):
        return matches
    uses = Counter(map(fold, samples))
    only_id = _unique((key, name) for name in ids if (key := fold(name)) in uses)
    for sample in samples:
        key = fold(sample)
        # "Plot 1 11" is not "Plot 11 1".
        if uses[key] == 1 and (name := only_id.get(key)) and _numbers(name) == _numbers(sample):
            matches[sample] = name
    return matches


def near_matches(samples: Sequence[str], ids: Sequence[str]) -> dict[str, str]:
    """Suggest an ID for each sample that has exactly one close to it.

    >>> near_matches(["CI.7", "02003", "Hi27_rep2", "X"], ["CI7", "2003", "Hi27"])
    {'CI.7': 'CI7', '02003': '2003', 'Hi27_rep2': 'Hi27'}
    """
    if not samples or not ids:
        return {}
    reduced = skeletons(ids)
    by_skeleton = _unique(zip(reduced, ids, strict=True))
    by_slip = {}
    if len(ids) <= _MOST_IDS_FOR_SLIPS:
        by_slip = _unique(
            (slip, name)
            for skeleton, name in zip(reduced, ids, strict=True)
            for slip in _slips(skeleton)
        )
    near = {}
    for sample, skeleton in zip(samples, skeletons(samples), strict=True):
        for index, keys in (
            (by_skeleton, [skeleton]),
            (by_skeleton, skeletons(_other_readings(sample))),
            (by_slip, _slips(skeleton)),
        ):
            found = {name for key in keys if key and (name := index.get(key))}
            if len(found) == 1:
                near[sample] = found.pop()
                break
    return near


def some_pairs(pairs: Sequence[tuple[str, str]], link: str, limit: int = 5) -> str:
    """The first few pairs of spellings, for a message."""
    shown = ", ".join(f"{one!r} {link} {other!r}" for one, other in pairs[:limit])
    return f"{shown} and {len(pairs) - limit:,} more" if len(pairs) > limit else shown


def _unique(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Index names by key; a key that two names share maps to ""."""
    index: dict[str, str] = {}
    for key, name in pairs:
        if index.setdefault(key, name) != name:
            index[key] = ""
    return index


def _numbers(text: str) -> list[str]:
    return re.findall(r"\d+", text if text.isascii() else unicodedata.normalize("NFKC", text))


def skeletons(ids: Sequence[str]) -> list[str]:
    """Keep letters and digits, less the leading zeros and ".0" that spreadsheets drop and add."""
    # One pass over one string is several times faster than a call for each of a million IDs.
    text = "\0".join(name.replace("\0", "") for name in ids).casefold() + "\0"
    text = re.sub(r"[.,]0+\0", "\0", text)
    text = re.sub(r"0(?<!\d0)0*(?=\d)", "", text)
    return re.sub(r"[^\w\0]+", "", text).replace("_", "").split("\0")[: len(ids)]


def _other_readings(sample: str) -> list[str]:
    """Return what a table may hold for a sample: a spreadsheet's number, or the ID in its name."""
    if number := re.fullmatch(r"(\d+)[eE](\d{1,2})", sample):
        return [number[1] + "0" * int(number[2])]
    cuts = list(re.finditer(r"[\W_]+", sample))
    parts = [sample[: cut.start()] for cut in cuts] + [sample[cut.end() :] for cut in cuts]
    return [part for part in parts if len(part) >= 3]


def _slips(skeleton: str) -> set[str]:
    """Return the forms one slip away, among IDs with the same digits: PI123 is not PI124."""
    if len(skeleton) < 4:
        return set()
    digits = "".join(_numbers(skeleton))
    return {f"{form}/{digits}" for form in (skeleton, *one_letter_less(skeleton))}
