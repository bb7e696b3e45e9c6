"""Which recordings a fit may see."""

import hashlib
from collections import Counter
from typing import NamedTuple

from farm.core.errors import InputError
from farm.driving.analysis.calibration.recording import Recording, by_source

MIN_TESTS = 10

_APART_SHARE = 0.3
_MOST_APART = 0.6


class Split(NamedTuple):
    """The recordings to fit and to keep apart. `mixed` sources had one run, so it lies on both sides."""

    fitted: list[Recording]
    apart: list[Recording]
    mixed: list[str]


def split(recordings: list[Recording]) -> Split:
    """Keep about 30% of each source apart, in whole runs chosen by their names alone."""
    if len(recordings) < MIN_TESTS:
        raise InputError(
            f"A fit needs at least {MIN_TESTS} passed or failed tests; these are {len(recordings)}."
        )
    result = Split([], [], [])
    for source, tests in by_source(recordings).items():
        sizes = Counter(test.group for test in tests)
        if len(sizes) == 1:
            cut = round(len(tests) * (1 - _APART_SHARE))
            result.fitted.extend(tests[:cut])
            result.apart.extend(tests[cut:])
            result.mixed.append(source)
            continue
        # Runs with traces are dealt separately, so that both sides get some.
        traced = {test.group for test in tests if test.track}
        apart = _deal({name: sizes[name] for name in traced})
        apart |= _deal({name: sizes[name] for name in sizes.keys() - traced})
        apart = apart or {min(sizes.keys() - traced)}
        for test in tests:
            (result.apart if test.group in apart else result.fitted).append(test)
    return result


def shuffled_by_name(name: str) -> bytes:
    """A sort key that looks random and is the same on every machine."""
    return hashlib.sha256(name.encode(errors="replace")).digest()


def _deal(sizes: dict[str, int]) -> set[str]:
    total, count, apart = sum(sizes.values()), 0, set()
    for name in sorted(sizes, key=shuffled_by_name):
        if count < _APART_SHARE * total and count + sizes[name] <= _MOST_APART * total:
            apart.add(name)
            count += sizes[name]
    return apart
