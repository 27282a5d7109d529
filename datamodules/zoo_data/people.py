"""Keep the people that weights have seen apart from those that they are judged on."""

from collections.abc import Iterable
from contextlib import suppress

from zoo_data.corpus import Recording
from zoo_data.errors import InputError, VideoError
from zoo_data.preparation import footage_identity

# Each person's name, with identities of their footage.
People = dict[str, list[str]]


def people_in(recordings: Iterable[Recording]) -> People:
    people: People = {}
    for recording in recordings:
        footage = people.setdefault(recording.subject, [])
        with suppress(VideoError):  # cropping reports all such files together
            footage += [footage_identity(recording)] if recording.features is None else []
    return merged(people)


def merged(*groups: People) -> People:
    footage: dict[str, set[str]] = {}
    for group in groups:
        for name, identities in group.items():
            footage.setdefault(name, set()).update(identities)
    return {name: sorted(footage[name]) for name in sorted(footage)}


def require_apart(held_out: People, role: str, seen: People, where: str, distinct_people: bool) -> None:
    """Stop if a held-out person was seen: in the same footage or, unless `distinct_people`, by the same name."""
    footage = {identity for identities in seen.values() for identity in identities}
    names = set() if distinct_people else {name.casefold() for name in seen}
    if both := [name for name in held_out if footage.intersection(held_out[name])]:
        remedy = "The footage is the very same, whatever the names. Hold out other people."
    elif both := [name for name in held_out if name.casefold() in names]:
        remedy = "Hold out other people or, if only the names are equal, say --data.distinct_people true."
    else:
        return
    listed = ", ".join(both[:10]) + (f" and {len(both) - 10} more" if len(both) > 10 else "")
    raise InputError(f"{listed} would be held out for {role}, but also {where}. That is a leak. {remedy}")
