"""Keep the people that weights have seen apart from those that they are judged on."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np

from zoo_data.corpus import Recording
from zoo_data.errors import InputError, VideoError
from zoo_data.splits.copies import find_copies, is_summary, summary_of
from zoo_data.store.filling import footage_identity
from zoo_data.tables.names import name_key

# Each person's name, with the identities of their footage's bytes and the summaries of its content.
People = dict[str, list[str]]
Signatures = Mapping[Recording, np.ndarray]


def people_in(recordings: Iterable[Recording], signatures: Signatures) -> People:
    people: People = {}
    for recording in recordings:
        summaries = [summary_of(signatures[recording])] if recording in signatures else []
        people.setdefault(recording.subject, []).extend(_identities(recording) + summaries)
    return merged(people)


def _identities(recording: Recording) -> list[str]:
    with suppress(VideoError):  # cropping reports all such files together
        return [footage_identity(recording)] if recording.features is None else []
    return []


def without_summaries(people: People) -> People:
    """What is left is the same on any machine and in any release."""
    return {name: [text for text in footage if not is_summary(text)] for name, footage in people.items()}


def merged(*groups: People) -> People:
    footage: dict[str, set[str]] = {}
    for group in groups:
        for name, identities in group.items():
            footage.setdefault(name, set()).update(identities)
    return {name: sorted(footage[name]) for name in sorted(footage)}


def require_apart(
    held_out: list[Recording], signatures: Signatures, role: str, seen: People, where: str, distinct_people: bool
) -> None:
    """Stop if a held-out person was seen: in the same footage or, unless `distinct_people`, by the same name."""
    copies = seen_in(held_out, signatures, seen)
    copied = {recording.subject: f"{name} (in {recording.name})" for recording, name in copies.items()}
    names = set() if distinct_people else set(map(name_key, seen))
    if both := sorted(copied):
        remedy = (
            f"Whatever the names, {both[0]} has the same {content_of(held_out[0])} as {copied[both[0]]}. "
            "Hold out other people."
        )
    elif both := sorted({recording.subject for recording in held_out if name_key(recording.subject) in names}):
        remedy = "Hold out other people or, if only the names are alike, say --data.distinct_people true."
    else:
        return
    listed = ", ".join(both[:10]) + (f" and {len(both) - 10} more" if len(both) > 10 else "")
    raise InputError(f"{listed} would be held out for {role}, but also {where}. That is a leak. {remedy}")


def seen_in(recordings: list[Recording], signatures: Signatures, seen: People) -> dict[Recording, str]:
    """Those whose bytes or content are in `seen`, each with the name that it had there."""
    texts = [text for footage in seen.values() for text in footage]  # with repeats, by which a filler row is known
    owners = {text: name for name, footage in seen.items() for text in footage}
    found = {own: owners[text] for own in recordings for text in _identities(own) if text in owners}
    signed = [recording for recording in recordings if recording in signatures]
    copies = find_copies([signatures[recording] for recording in signed], texts)
    return {signed[our]: owners[texts[their]] for our, their in copies} | found


def content_of(recording: Recording) -> str:
    return "footage" if recording.features is None else "features"


def copies_between(groups: Mapping[str, int], signatures: Signatures) -> list[tuple[Recording, Recording]]:
    """Copies among people of different groups. Two groups differ in some binary digit, so each digit takes a search."""
    signed = [recording for recording in signatures if recording.subject in groups]
    pairs = []
    for digit in range(max(groups.values(), default=0).bit_length()):
        theirs, ours = ([own for own in signed if groups[own.subject] >> digit & 1 == side] for side in (0, 1))
        found = find_copies([signatures[own] for own in ours], [summary_of(signatures[own]) for own in theirs])
        pairs += [(theirs[their], ours[our]) for our, their in found]
    return list(dict.fromkeys(pairs))
