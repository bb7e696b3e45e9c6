"""Amounts as people read them, and users' text as a terminal may show it."""

import re


def duration(seconds: float) -> str:
    """Rounded to what matters: `40 s`, `12 min`, `3 h 5 min`, `2 d 4 h`."""
    if seconds < 90:
        return f"{max(0, round(seconds))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours >= 48:
        return f"{hours // 24} d {hours % 24} h"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def size(byte_count: int) -> str:
    return f"{byte_count / 2**30:.1f} GiB" if byte_count >= 2**30 else f"{byte_count / 2**20:.0f} MiB"


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """A message of any number of lines, without the control codes that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def gist(message: str) -> str:
    """An error without its traceback: the first line says what happened, and the last why."""
    lines = re.sub(r"\x1b\[[\d;]*m", "", message).strip().splitlines() or [""]
    is_exception = re.match(r"[\w.]+(Error|Exception|Exit)\b", lines[-1]) and lines[-1] not in lines[0]
    return (f"{lines[0]} {lines[-1]}" if is_exception else lines[0])[:400]


def crash_site(error: str) -> str:
    """An error's last line, with the file and line of its traceback's last frame outside any library."""
    frames = re.findall(r'(?m)^ *File "([^"\n]+)", line (\d+)', error.replace("\\", "/"))
    own = [frame for frame in frames if not re.search(r"(?i)/(site-packages|lib/python)", frame[0])]
    place = f" ({own[-1][0].rpartition('/')[2]}, line {own[-1][1]})" if own else ""
    return error.strip().rpartition("\n")[2] + place


def one_line(name: str) -> str:
    """A name or id that can't break its line or steer the terminal."""
    return name if name.isprintable() else repr(name)
