"""Masking credentials in text that a job or an agent sent, before it is stored or passed on."""

import re

MASK = "***"

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|_pwd|_pass|secret|token|credentials?"
    r"|(?:api|access|secret|private|account|encryption|ping)[_-]?key)"
)
_VALUE = r"""(?:"[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s=]\S*)"""
_TOKEN_PREFIX = (
    r"(?:nfk_|whsec_"  # These begin our own API keys and signing secrets.
    r"|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|sk-|[sr]k_(?:live|test)_|AIza|ya29\."
    r"|ntn_|secret_|hf_|npm_|pypi-|tk_|gsk_|xai-|SG\.|hvs\.|dop_v1_|tskey-|AGE-SECRET-KEY-)"
)

# The first group of a pattern is kept, and the rest of the match is masked. Whatever can fail
# after a repeat has a bounded repeat, which keeps the time linear.
_PATTERNS = (
    # Addresses that are secrets: ours, then those of other services.
    r"(?i)((?:/|%2F)ping(?:/|%2F)|hc-ping\.com/|(?:-uuid|(?:check|hc|ping)_uuid)[ =]['\"]?)"
    r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}",
    r"(/sign-in\?link=)[\w-]+",
    r"(hooks\.slack\.com/\w{1,20}/|discord(?:app)?\.com/api/webhooks/)[\w/-]+",
    r"(/bot)\d{5,20}:[\w-]{30,}",
    # Credentials that have a form of their own. A capital or a digit tells one from a long word.
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----)(?:[\w\s+/=:,\\]|-(?!-))+",
    rf"((?<![A-Za-z0-9])(?:{_TOKEN_PREFIX}))(?=\S{{0,40}}[A-Z0-9])[\w+/=-][\w+/=.-]{{19,}}",
    r"(\b(?:AKIA|ASIA))[A-Z0-9]{16}\b",
    r"((?<![\w-]))eyJ[\w-]{8,2000}\.eyJ[\w.-]+",
    # Credentials that are known by where they stand.
    r"(://[^\s:/@]{0,200}:)[^\s/]{1,500}(?=@)",
    r"(?i)(authorization['\"]?[:=] ?['\"]?(?:bearer|basic|token) )[^\s'\"]+",
    r"(\bBearer )[\w.+/=-]{20,}",
    rf"(?i)([?&][\w-]{{0,40}}(?:{_SECRET_NAME}|signature)=|[?&](?:key|sig|auth)=)[^\s&'\"]+",
    rf"(?i)({_SECRET_NAME}(?:=| = ))(?!\*\*\*){_VALUE}",
    rf"(?i)({_SECRET_NAME}['\"]: ?)(?=['\"])(?:\"[^\"\n]{{1,500}}\"|'[^'\n]{{1,500}}')",
    rf"(?im)(^[ \t>]{{0,40}}[\w-]{{0,60}}{_SECRET_NAME}: )\S{{1,500}}$",
    r"(?i)(x-[\w-]{0,20}(?:key|token): )[^\s'\"]+",
    rf"(?i)((?<!\S)--(?!no-|ask-)(?:[a-z]{{1,20}}-)?{_SECRET_NAME} )(?![-*]){_VALUE}",
    rf"(\bcurl [^\n]{{0,200}}?(?<!\S)(?:-u|--user) ['\"]?[^\s:]{{0,100}}:|\bsshpass -p ?){_VALUE}",
    rf"(\b(?:mysql|mariadb)[\w-]{{0,10}} [^\n]{{0,200}}?(?<!\S)-p){_VALUE}",
)


def masked(text: str) -> str:
    """Replaces each credential with `***`, and keeps the name or prefix that says what it was."""
    for pattern in _PATTERNS:
        text = re.sub(pattern, rf"\1{MASK}", text)
    return text
