"""The one rule that keeps passwords and tokens out of everything that svrbench prints or stores.

Users paste passwords into addresses without percent-encoding them, so a secret may contain any
character. Where its end is uncertain, the rule hides too much rather than too little.
"""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote, unquote_plus

HIDDEN = "***"

_PASSWORD = r"[\w.-]{0,40}(?:password|passwd|passphrase|pwd)\d?"
# These are ordinary words too, so they name a secret only among the options of an address.
_TOKEN = r"[\w.-]{0,40}(?:token|secret|credentials?|(?:api|access|account|private)[_-]?key)"
_OPTION = rf"(?:{_PASSWORD}|{_TOKEN}|pass|key|auth|sig|[\w-]{{0,40}}signature)"
_NOT_HIDDEN = rf"(?!{re.escape(HIDDEN)}(?![\w*]))"
_QUOTED = r"""\{(?:[^}\n]|\}\})*\}(?=;|$)|%7B.*?%7D(?=%3B|$)|'(?:[^'\\\n]|\\.)*'(?=[\s,)]|$)"""
_NEXT_IN_QUERY = r"&[\w.+-]+="
_NEXT_IN_ODBC = r"(?:;|%3B)[\w +]+(?:=|%3D)"


def _patterns(*patterns: str) -> list[re.Pattern[str]]:
    """Compile patterns, each of which has the secret as its first group."""
    return [re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in patterns]


_BEFORE_HOST = _patterns(
    # scheme://token@host. In a database's address, a lone name is a user and no secret.
    r"(?<![\w+])(?!(?:postgres|mysql|mssql)[\w+]*://[^:@]*@)[\w+]*://([^\s/]+)@",
    # scheme://user:password@host. A number after the colon is a port if a space follows it.
    r"://([^\s/:\[*]*:\S*)@",
    r"://([^\s/:\[*]*:(?!\d+\b)(?:(?!://).)*)@",
    # scheme:/user:password@host, which is what a path makes of an address.
    r"\w:/(?!/)([^\s/:]+:\S*)@",
    # user:password@host:port without a scheme, as Dask takes an address and quotes it in errors.
    r"(?<![\w/:.-])([\w.-]+:(?!//)\S+)@[\w.-]+:\d",
    r"(?<!\w)'([\w.-]*:(?![/ ])[^'\n]+)@[\w.-]+(?::\d+)?'",
)
_NAMED = _patterns(
    # ?password=...&sslmode=require
    rf"[?&]{_OPTION}={_NOT_HIDDEN}(.+?)(?={_NEXT_IN_QUERY}|$)",
    # ODBC's UID=bob;PWD=...; which may be percent-encoded, and libpq's user=bob password=...
    rf"(?:(?<![\w.?&-]){_PASSWORD}|%3[BD]{_PASSWORD}|(?:;|%3B){_OPTION}) ?(?:=|%3D){_NOT_HIDDEN}"
    rf"({_QUOTED}|.+?(?={_NEXT_IN_ODBC}|{_NEXT_IN_QUERY}|$))",
    # A plugin's parameter in a command line, bare or quoted for the shell.
    rf"--param {_TOKEN}=(?![\d.,]+(?: |$))(\S+)",
    rf"""--param ['"]{_TOKEN}=(.+?)['"](?= --|$)""",
    # A driver's arguments as a dictionary, and an HTTP header.
    rf"""['"]{_PASSWORD}['"]: ['"](.+?)['"](?=[,}}])""",
    r"""(?:Authorization['"]?: ['"]?(?:Basic|Bearer)|header value:? b?['"]Bearer) ([^'"\n]+)""",
)
_IN_TEXT = [*_BEFORE_HOST, *_NAMED]
# An address that stands alone has no prose after it, so its credentials run to its last @.
_CREDENTIALS = re.compile(r"^(?:[\w+.-]+:/+(?<=://)|(?![\w+.-]+:/))([^/:\[]*:.*)@", re.DOTALL)


def without_secrets(text: str) -> str:
    """Return `text` with `***` in place of the credentials of every address in it."""
    return _hide(text, _spans(text, _IN_TEXT))


def shown_address(address: str) -> str:
    """Return one address without its secrets, to be put in a message.

    Since the end of the address is known here, the rest of the message is never hidden with it.
    """
    return _hide(address, _spans(address, [_CREDENTIALS, *_IN_TEXT]))


def names_secret(name: str) -> bool:
    """Return whether a parameter called `name` is one that holds a password or a token."""
    return re.fullmatch(f"{_PASSWORD}|{_TOKEN}", name, re.IGNORECASE) is not None


def without_secrets_of(address: str, text: str, others: Iterable[str] = ()) -> str:
    """Return what a library said about `address`, without its secrets in any form.

    A driver may repeat a password on its own, encoded or decoded, or only the part of it that it
    mistook for a host or a port. No pattern could recognise those. `others` are further secrets
    that the library was given.
    """
    shown = shown_address(address)
    words = sorted(_secret_words(address, others), key=len, reverse=True)
    escaped = "|".join(map(re.escape, words))
    patterns = _patterns(rf"(?<![^\W_])({escaped})(?![^\W_])") if words else []
    parts = (_hide(part, _spans(part, patterns)) for part in text.split(address))
    return without_secrets(shown.join(parts))


def _secret_words(address: str, others: Iterable[str]) -> set[str]:
    """Return each secret in its usual encodings, and its parts between delimiters."""
    secrets = {*others, *(address[start:end] for start, end in _spans(address, _NAMED))}
    if credentials := _CREDENTIALS.match(address):
        secrets.add(credentials[1].partition(":")[2])
    secrets |= {decode(secret) for secret in secrets for decode in (unquote, unquote_plus)}
    secrets |= {encode(secret) for secret in secrets for encode in (quote, quote_plus)}
    parts = {part for secret in secrets for part in re.split(r"[\s/@:?#&;=\[\]{}]", secret)}
    return (secrets | parts) - {""}


def _spans(text: str, patterns: list[re.Pattern[str]]) -> Iterator[tuple[int, int]]:
    return (match.span(1) for pattern in patterns for match in pattern.finditer(text))


def _hide(text: str, spans: Iterator[tuple[int, int]]) -> str:
    """Replace each span, and each set of spans that overlap, with one `***`."""
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not kept:
            kept += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join(kept) + text[position:]
