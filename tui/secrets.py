"""Finds secrets in text and hides them: by their name, by their shape, or by a value that is known."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache

from tui.lazy import lazy_pattern

HIDDEN = "<hidden>"

# `eos_token` and `bytes_per_token` are about language models, not access.
_MODEL_WORDS = (
    "per|eos|bos|pad|unk|sep|cls|mask|first|next|last|new|max|num|stop|start|end|special|image|video|audio"
    "|draft|cached|full|swa|pending"
)
_SERVICES = "hf|hub|huggingface|gh|github|gitlab|ngc|wandb|modal|auth|access|api"
_KEY_OWNERS = (
    "api|access|secret|private|auth|license|licence|master|signing|encryption|account|app|deploy|admin"
    "|openai|anthropic|azure|gemini|google|aws|hf|ngc|nvidia|wandb|openrouter|together|groq|mistral|cohere"
    "|deepseek|moonshot|fireworks|xai|claude|daytona|e2b|ssh|s3"
)
# Of a name's words, in lower case and joined by `_`.
_SECRET_NAME = lazy_pattern(
    rf"(?:^|_)(?:{_SERVICES})_?token(?:_|$)"
    rf"|(?:^|_)(?:{_KEY_OWNERS})_?keys?(?:_|$)"
    r"|(?:passw(?:or)?d|passphrase)s?(?:_|\d|$)|(?:^|_)(?:secrets?|credentials?|authorization)(?:_|$)"
    r"|(?:^|_)token(?:_\d+|_read|_write|_bot)?$|(?:^|_)(?:gh|github|gitlab)_pat$|(?:^|_)(?:cookie|clientsecret)$"
    r"|(?:^|_)(?:hf|hub|gh|github|ngc|docker|registry|basic|proxy)_auth$"
    r"|(?:^|_)(?:db|mysql|redis|registry|docker|smtp|proxy|ssh)_?(?:pass|pwd?)$"
)
# Endings that mean a secret only in a variable's name: in an engine's arguments they are other words.
_SECRET_VARIABLE = lazy_pattern(r"(?:[A-Z\d]+_)+(?:PAT|JWT|CREDS|AUTH_CONFIG|WEBHOOK(?:_URL)?)")
# Names that only say something about a secret, or about a model's tokens.
_HARMLESS_NAME = lazy_pattern(
    r"_(?:file|path|dir|url|name|env|len|length|limit|size|count|timeout|ttl|type|stdin|required|enabled)$"
    rf"|(?:^|_)(?:{_MODEL_WORDS})_token$|(?:^|_)(?:no|use|disable|enable|allow)_"
)
# Every secret's name or command holds one of these, which spares most text any further work.
_HINT = lazy_pattern(
    "token|key|secret|pass|credential|auth|bearer|_pat|pw|_jwt|_creds|webhook|cookie|curl|login"
)

_QUOTE = r"""(?:\\{0,7}["']|&quot;)"""  # JSON escapes its quotes inside JSON, and inside HTML
# A name, and what joins it to a value.
_NAMED = lazy_pattern(
    r"(?:\\[nt]|(?<![\w-]))(?P<name>(?i:api key)|[\w-]{3,100})"
    rf"(?P<joint>{_QUOTE}\]?(?:, *{_QUOTE}value{_QUOTE}: *| *[:=] *|[, ] *(?=b?{_QUOTE}))"
    r"| *[|│] *|=|[ \t]+(?:=>|:=|=|:)[ \t]*|:[ \t]*|, |[ \t]+)"
)
_QUOTED = r"""(?P<quote>\\{0,7}["'])(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,4000}(?P=quote)"""
_VALUE = lazy_pattern(
    rf"(?:(?:Secret\w*|Some)\(|[bu$](?=['\"]))?{_QUOTED}|\[[^\]\n]{{1,4000}}\]"
    r"""|\( *['"][^)\n]{1,4000}\)|\{ *['"][^}\n]{1,4000}\}|&quot;(?:(?!&quot;).){1,4000}&quot;"""
    # Without quotes, a comma or bracket belongs to the value unless a space or another name follows it.
    rf"""|(?:{_QUOTE})?[^\s"',;)}}\\=](?:[^\s"',;)}}]|[,;)](?=\w)(?![\w-]{{1,100}}[=:]))*"""
)
_SCHEME = lazy_pattern(
    rf"(?:b?{_QUOTE})?(?:basic|bearer|token|digest|negotiate|ntlm|(?:api-?)?key) +", re.IGNORECASE
)
_FIELDS = lazy_pattern(rf"(?:\w{{1,20}}=(?:{_QUOTED}|[^\s,]+)(?:, *)?)+|\S+")
# vLLM's option takes any number of keys. A word with a slash is the model, and a short one is prose.
_API_KEY_OPTIONS = ("--api-key", "--api_key")
_FURTHER_KEYS = lazy_pattern(r"""(?:,? +['"]\w[\w.+=-]*['"]| +(?=[\w.+=-]*\d)\w[\w.+=-]{5,}(?!\S))+""")
# A reference such as $HF_TOKEN, a placeholder and a model's special token give nothing away.
_NO_SECRET = lazy_pattern(
    r"""[\\"'\[( ]*(?:\$(?!')|<[^\s<>]+>"""
    r"""|(?:none|null|true|false|empty|absent|dummy|unused|not-needed|)[\\"'\])]*$)""",
    re.IGNORECASE,
)
# What could be a credential after the bare word `token:` or `Bearer`: not a number or a word of a sentence.
_OPAQUE = lazy_pattern(r"(?=.*[A-Za-z])(?=.*\d).{6}|.{20}")
# What follows `Time to first token:` or `tool_call_token=`.
_DURATION_OR_MARKER = lazy_pattern(r"[\d.,]+[mu]?s|\[/?[A-Z_]+\]")
# Words that also stand in sentences, as in "Failed to load credentials: timeout".
_EVERYDAY_WORDS = ("token", "credentials", "secret", "cookie")
_OPTION = lazy_pattern("--[A-Za-z]")
_VARIABLE_NAME = lazy_pattern(r"[A-Z][A-Z_]*_(?:TOKEN|KEY|PASSWORD|ID)")
_KNOWN_SHAPES = lazy_pattern(
    r"\b(?:hf_[A-Za-z0-9]{20,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|(?:sk|nvapi|glpat)-[\w-]{20,}"
    r"|a[ks]-[A-Za-z0-9]{20,}|AKIA[A-Z0-9]{16}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)"
    r"""|(?<=://)[^\s/:@"]{0,200}:[^\s/"]{1,400}(?=@(?!sha256:))"""  # a URL's password, not an image's tag
    r"""|(?:(?<=[?&]sig=)|(?<=[?&]X-Amz-Signature=))[^\s&"']+"""
)
# Short options that take a password only in certain commands.
_PASSWORD_OPTION = lazy_pattern(
    r"""\b(?:curl\b[^\n|;]{0,1000}? (?:-[A-Za-z]*[uU] *|--(?:proxy-)?user[ =]+)["']?[^\s:"']{0,200}:"""
    r"|(?:(?:docker|podman|buildah|skopeo|oras|auth|registry) login\b[^\n|;]{0,300}?|sshpass) -p[ =]*)"
    r"""(?P<value>"[^"\n]+"|'[^'\n]+'|[^\s"']+)"""
)
_SHORTEST_SECRET = 6  # a shorter value would also be hidden where it turns up by chance
_known_secrets: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def is_secret(name: str) -> bool:
    """Whether a variable or setting of this name holds a secret, as `HF_TOKEN` does."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")
    if not _HINT.search(words):
        return False
    if _SECRET_VARIABLE.fullmatch(name):
        return True
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def redact(text: str) -> str:
    """`text` without secrets: known by their name, by their shape, or from `register_secrets`."""
    for known in _known_secrets:
        text = text.replace(known, HIDDEN)
    text = _KNOWN_SHAPES.sub(HIDDEN, text)
    if not _HINT.search(text.lower()):
        return text
    text = _PASSWORD_OPTION.sub(_without_password, text)
    parts, copied = [], 0
    for named in _NAMED.finditer(text):
        if named.start("name") >= copied and (value := _secret_after(named)):
            parts += [text[copied : value.start()], HIDDEN]
            copied = value.end()
            if named["name"] in _API_KEY_OPTIONS and (more := _FURTHER_KEYS.match(text, copied)):
                copied = more.end()
    return "".join([*parts, text[copied:]])


def _without_password(command: re.Match[str]) -> str:
    if _NO_SECRET.match(command["value"]):
        return command[0]
    return command[0].removesuffix(command["value"]) + HIDDEN


def _secret_after(named: re.Match[str]) -> re.Match[str] | None:
    """The value that follows a name, if it is a secret."""
    name, text = named["name"].lower(), named.string
    if name != "bearer" and not is_secret(named["name"]):
        return None
    if name.endswith("authorization") and (scheme := _SCHEME.match(text, named.end())):
        value = (_FIELDS if "digest" in scheme[0].lower() else _VALUE).match(text, scheme.end())
    else:
        value = _VALUE.match(text, named.end())
        if value and _is_other_text(named, value[0].strip("\\\"'")):
            return None
    return None if not value or _NO_SECRET.match(value[0]) else value


def _is_other_text(named: re.Match[str], value: str) -> bool:
    """Whether what follows a secret's name is not its value but a count, another name or a sentence."""
    name, joint, start = named["name"].lower(), named["joint"], named.start("name")
    if name in ("bearer", "api key") or (joint == ":" and named.string[named.end()] not in "\\\"'"):
        return not _OPAQUE.match(value)
    if joint.strip() in ("|", "│"):  # the next cell of a table, or the next command of a pipe
        return name in _EVERYDAY_WORDS or not _OPAQUE.match(value)
    if not joint.strip(" \t\\\"'") or joint == ", ":
        if _OPTION.match(name):
            return bool(_OPTION.match(value))
        # `setenv HF_TOKEN x` and a .netrc's `password x`, but not `HF_TOKEN is not set`.
        may_be_set = joint.isspace() and (named["name"].isupper() or name == "password")
        return not (may_be_set and value[:1].isalnum() and _OPAQUE.match(value))
    if joint.rstrip().endswith(","):
        return bool(_OPTION.match(value) or _VARIABLE_NAME.fullmatch(value))
    if name.endswith("token") and value.isdigit():
        return ":" in joint or len(value) < _SHORTEST_SECRET
    if named["name"].endswith(("token", "Token")) and _DURATION_OR_MARKER.fullmatch(value):
        return True
    # Engines and parsers say "invalid token:" of a piece of text.
    follows_a_word = re.fullmatch("[A-Za-z] ", named.string[max(0, start - 2) : start])
    is_sentence = name == "authorization" or (name in _EVERYDAY_WORDS and follows_a_word)
    return bool(is_sentence) and joint.startswith(":") and not _OPAQUE.match(value)


def register_secrets(variables: Mapping[str, str]) -> None:
    """From now on, the secrets among these are hidden wherever their values turn up."""
    global _known_secrets
    values = (value for name, value in variables.items() if is_secret(name) and value != HIDDEN)
    new = (value for value in values if len(value) >= _SHORTEST_SECRET and not _NO_SECRET.match(value))
    _known_secrets = tuple(sorted({*_known_secrets, *new}, key=len, reverse=True))


register_secrets(os.environ)
