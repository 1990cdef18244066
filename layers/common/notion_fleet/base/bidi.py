"""Keeping a text's direction controls from reaching the words that follow it."""

import re

_END_EMBEDDING, _END_ISOLATE = "\u202c", "\u2069"
_CLOSER_OF = {
    **dict.fromkeys("\u202a\u202b\u202d\u202e", _END_EMBEDDING),
    **dict.fromkeys("\u2066\u2067\u2068", _END_ISOLATE),
}
_CONTROL = re.compile("[\u202a-\u202e\u2066-\u2069]")


def directions_closed(text: str) -> str:
    """Makes each line end the overrides, embeddings and isolates that it opens."""
    if not _CONTROL.search(text):
        return text
    return re.sub("[^\n\r\x1c-\x1e\x85\u2029]+", lambda line: line[0] + _closers(line[0]), text)


def _closers(line: str) -> str:
    """Gives the controls that the line lacks, by rules X6a and X7 of Unicode's bidi algorithm."""
    owed: list[str] = []
    isolates = 0
    for control in _CONTROL.findall(line):
        if closer := _CLOSER_OF.get(control):
            owed.append(closer)
            isolates += closer == _END_ISOLATE
        elif control == _END_ISOLATE and isolates:
            isolates -= 1
            while owed.pop() != _END_ISOLATE:
                pass
        elif owed and owed[-1] == control:
            owed.pop()
    return "".join(reversed(owed))
