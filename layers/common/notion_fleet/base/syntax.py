"""Why JSON or TOML that looks right does not parse. A parser only says where it stopped."""

import re
import unicodedata


def common_cause(text: str, position: int) -> str | None:
    """Names what copying from a chat or a word processor leaves behind, and its fix."""
    character = text[position : position + 1]
    # Prose before a fence stops the parser first. A fence after a brace or a key is in a string.
    if text.startswith("```", position) or re.match(r"[^{\[=`]*```", text):
        return "It is inside a Markdown code fence; remove the ``` lines and all outside them"
    if character and character in "“”„‘’":
        return 'It has curly quotes; use straight ones (")'
    if character not in " \t\r\n" and unicodedata.category(character) in ("Zs", "Zl", "Zp", "Cf"):
        name = unicodedata.name(character).lower()
        return f"It has an invisible {name} (U+{ord(character):04X}); retype that place"
    return None


def json_cause(text: str, position: int) -> str | None:
    before, after = text[:position].rstrip(), text[position:]
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments; remove this one"
    # Python 3.13 stops at the comma, and earlier versions at the bracket.
    if re.match(r",\s*[]}]", after) or (before.endswith(",") and after.startswith(("]", "}"))):
        return "It has a trailing comma; remove the comma before the closing bracket"
    if after.startswith("'"):
        return 'It has single quotes; use double ones (")'
    if after.startswith(("True", "False", "None", "undefined")):
        return "JSON spells these true, false and null"
    return common_cause(text, position)


def toml_cause(text: str, error: str) -> str | None:
    if re.search(r"\r(?!\n)", text):
        return "Its lines end in a carriage return alone; save it with Unix or Windows line ends"
    if "overwrite" in error or "twice" in error:
        return "A key or a [table] appears once; each agent starts with [[agents]]"
    if not (place := re.search(r"at line (\d+), column (\d+)", error)):
        return None
    position = sum(len(line) + 1 for line in text.split("\n")[: int(place[1]) - 1])
    position += int(place[2]) - 1
    if text.startswith(("//", ";"), position):
        return "A comment starts with #"
    if text.startswith(("True", "False", "TRUE", "FALSE"), position):
        return "Write true and false in lower case"
    return common_cause(text, position)
