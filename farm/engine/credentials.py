"""Tells the files that must not be passed on with results, which people publish."""

import re
from pathlib import PurePath

_NAME = re.compile(
    r"(^|[_.-])(secrets?|credentials?|passw(or)?ds?|token|api_?key|id_(rsa|dsa|ecdsa|ed25519)|kubeconfig|netrc)([_.-]|$)"
    r"|\.(pem|key|p12|pfx|jks|keystore|ppk|kdbx|env)$",
    re.IGNORECASE,
)
_CONTENT = re.compile(
    rb"PRIVATE KEY-----|\b(AKIA|ASIA)[0-9A-Z]{16}\b"
    rb"|\b(gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abp]-|AIza)[\w-]{20,}"
    rb"|://[^/@\s:]{1,100}:[^/@\s${]{1,200}@"
    # A key that is given a value: in quotes, or in a file of settings without.
    rb"""|(?i:secret|passw(or)?d|token|api_?key|(access|secret|private)_?key)["']?[ \t]*[:=][ \t]*"""
    rb"""(["'][^\s"'{$<]{8,}["']|(?=[\w/+-]*\d)[\w/+=-]{12,}\r?$)""",
    re.MULTILINE,
)


def why_private(path: PurePath, content: bytes) -> str:
    """Empty for a file that may go along. `path` is from the folder that it was found in."""
    if any(part.startswith(".") for part in path.parts):
        return "it is hidden"
    # Code may well be about tokens, so there only the content counts.
    is_named = path.suffix != ".py" and any(map(_NAME.search, path.parts))
    is_text = b"\0" not in content[:8000]
    return "it looks like a credential" if is_named or (is_text and _CONTENT.search(content[: 2**22])) else ""
