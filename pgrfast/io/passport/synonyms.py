"""Synonym tables: a name, then the name accepted in its place."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from pgrfast.errors import file_error
from pgrfast.io.passport.tables import open_tables
from pgrfast.io.passport.taxa import synonym_key

Synonyms = Mapping[str, str] | str | PathLike[str]

_HEADINGS = ("synonym", "accepted", "accepted name")
_ACCEPTED_HEADING = re.compile(r"accepted|current|correct|valid|preferred|^new|^to$", re.IGNORECASE)
_SYNONYM_HEADING = re.compile(r"synonym|^old|^from$", re.IGNORECASE)


def load_synonyms(source: Synonyms | None) -> dict[str, str]:
    """Return the accepted name for each synonym's key, following chains to their end."""
    if source is None:
        return {}
    if isinstance(source, Mapping):
        return _resolve(source.items(), "synonyms")
    table = open_tables(Path(source), _HEADINGS)[0]
    filled = [at for at in range(len(table.header)) if table.filled_in_head(at)]
    accepted = [at for at in filled if _ACCEPTED_HEADING.search(table.header[at])]
    synonym = [at for at in filled if _SYNONYM_HEADING.search(table.header[at])]
    rest = [at for at in filled if at not in accepted + synonym]
    if len(synonym) == len(accepted) == 1:
        rest = []
    if len(synonym + rest + accepted) != 2:
        raise table.error(
            "a synonym table needs two columns", "Head them 'synonym' and 'accepted'."
        )
    return _resolve(zip(*table.columns(synonym + rest + accepted), strict=True), table.path)


def _resolve(pairs: Iterable[tuple[str, str]], source: Path | str) -> dict[str, str]:
    accepted: dict[str, str] = {}
    for synonym, name in pairs:
        if synonym.strip() and name.strip():
            earlier = accepted.setdefault(synonym_key(synonym), " ".join(name.split()))
            if synonym_key(earlier) != synonym_key(name):
                raise file_error(
                    source,
                    f"{synonym!r} is a synonym of both {earlier!r} and {name!r}. Keep one of them.",
                )
    return {key: _follow(key, accepted, source) for key in accepted}


def _follow(key: str, accepted: dict[str, str], source: Path | str) -> str:
    seen = {key}
    while (following := synonym_key(accepted[key])) in accepted and following != key:
        if following in seen:
            raise file_error(
                source,
                f"the synonyms of {accepted[key]!r} go round in a circle. "
                "Put each synonym first and its accepted name second.",
            )
        key = following
        seen.add(key)
    return accepted[key]
