"""Follows a launcher's `if` and `case` for one job, without running anything.

Every answer is true, false or unknown (None). Only commands that are certain to run are reported, so a
construct that is not understood costs a finding and never invents one.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\."""
_TOKEN = re.compile(
    r"(?P<comment>(?<![^\s;])#[^\n]*)"
    r"|(?<!<)<<-? *['\"]?(?P<heredoc>[A-Za-z_]\w*)['\"]?"
    rf"|{_QUOTED}|(?:&&|\|\|?)\s*"
    r"|(?P<end>;;|[;\n]|(?<![^\s)])\{(?=\s))",
    re.DOTALL,
)
_TEST_WORD = re.compile(rf"&&|\|\||[()]|(?:{_QUOTED}|\$\([^)]*\)|[^\s()&|])+")
_WORD_PART = re.compile(r"""\$(\w+)|\$\{(\w+)(?::?-([^}$]*))?\}|'([^']*)'|"|([^$`'"\\]+)|(.)""", re.DOTALL)
_ASSIGNMENT = re.compile(r"(?:export +|local +|readonly +)?([A-Za-z_]\w*)=(.*)", re.DOTALL)
_OPENS = re.compile(r"(?:if|case|for|while|until)\s")
_MAX_NESTING = 20


class Command(NamedTuple):
    line: int
    text: str


class Step(NamedTuple):
    """A command that is certain to run."""

    command: Command
    choice: Command | None  # the innermost `if` or `case` that led here
    variables: Mapping[str, str]  # those whose value is known; valid until the next step


def split_commands(script: str) -> list[Command]:
    """The script's simple commands, without comments and here-documents."""
    commands: list[Command] = []
    script = script.replace("\r\n", "\n") + "\n"
    start = position = 0
    line, counted = 1, 0
    heredoc = None
    while token := _TOKEN.search(script, position):
        position = token.end()
        heredoc = token["heredoc"] or heredoc
        if not token["comment"] and not token["end"]:
            continue
        if text := script[start : token.start()].strip():
            first = script.index(text[0], start)
            line, counted = line + script.count("\n", counted, first), first
            commands.append(Command(line, text.replace("\\\n", " ")))
        if token["end"] in (";;", "{"):
            commands.append(Command(line, token["end"]))
        if heredoc and token["end"] == "\n":
            closing = re.compile(rf"^\s*{heredoc}$", re.MULTILINE).search(script, position)
            position, heredoc = closing.end() if closing else len(script), None
        start = position
    return commands


def assignment(text: str) -> tuple[str, str] | None:
    """The name and the unexpanded value, if the command sets a variable."""
    match = _ASSIGNMENT.fullmatch(text)
    return (match[1], match[2]) if match else None


def expand(word: str, variables: Mapping[str, str]) -> str | None:
    parts = []
    for bare, braced, default, quoted, literal, other in _WORD_PART.findall(word):
        name = bare or braced
        if other or (name and name not in variables):
            return None
        parts.append((variables[name] or default) if name else quoted or literal)
    return "".join(parts)


@dataclass
class _Block:
    opening: Command
    runs: bool | None = None  # whether the current branch does
    earlier: bool | None = False  # whether one before it did
    subject: str | None = None  # of a `case`
    wants_pattern: bool = False

    def branch(self, condition: bool | None) -> None:
        self.runs = _all([_not(self.earlier), condition])
        self.earlier = _any([self.earlier, condition])


@dataclass
class _Walk:
    variables: dict[str, str]
    blocks: list[_Block] = field(default_factory=list)

    def structure(self, command: Command) -> str:
        """Applies the command's keywords, and returns what is left of it to run."""
        text, top = command.text, self.blocks[-1] if self.blocks else None
        keyword, rest = [*text.split(None, 1), ""][:2]
        if keyword in ("fi", "esac", "done", "}"):
            del self.blocks[-1:]
        elif top and top.wants_pattern:
            patterns, _, rest = text.partition(")")
            matches = [_matches(top.subject, p, self.variables) for p in patterns.lstrip("(").split("|")]
            top.branch(_any(matches))
            top.wants_pattern = False
            return self._rest(command, rest)
        elif keyword == "if":
            self.blocks.append(_Block(command))
            self.blocks[-1].branch(self._holds(rest))
        elif top and keyword in ("elif", "else"):
            top.branch(keyword == "else" or self._holds(rest))
            return self._rest(command, rest) if keyword == "else" else ""
        elif keyword == "case":
            subject, _, rest = rest.partition(" in")
            self.blocks.append(_Block(command, subject=expand(subject, self.variables), wants_pattern=True))
            return (
                self.structure(Command(command.line, rest))
                if rest.strip() and len(self.blocks) < _MAX_NESTING
                else ""
            )
        elif top and keyword == ";;":
            top.wants_pattern = True
        elif keyword in ("for", "while", "until", "{"):
            self.blocks.append(_Block(command))
        elif keyword in ("then", "do"):
            return self._rest(command, rest)
        else:
            return text
        return ""

    def _holds(self, condition: str) -> bool | None:
        *outer, own = self.blocks
        is_passed_over = own.earlier or any(block.runs is False for block in outer)
        return False if is_passed_over else _condition(condition, self.variables)

    def _rest(self, command: Command, rest: str) -> str:
        """What follows a keyword may itself open a block, as in `else if`."""
        rest = rest.strip()
        opens = len(self.blocks) <= _MAX_NESTING and _OPENS.match(rest)
        return self.structure(Command(command.line, rest)) if opens else rest


def certain_steps(commands: list[Command], environment: Mapping[str, str]) -> Iterator[Step]:
    """What the script is sure to do, unless it fails first. Other variables count as unknown."""
    walk = _Walk(dict(environment))
    for command in commands:
        if len(walk.blocks) > _MAX_NESTING:
            return
        if not (text := walk.structure(command)):
            continue
        runs = _all([block.runs for block in walk.blocks])
        if runs is False:
            continue
        if assigned := assignment(text):
            value = expand(assigned[1], walk.variables) if runs else None
            if value is None:
                walk.variables.pop(assigned[0], None)
            else:
                walk.variables[assigned[0]] = value
        if runs:
            choice = walk.blocks[-1].opening if walk.blocks else None
            yield Step(Command(command.line, text), choice, walk.variables)
        in_braces = any(block.opening.text == "{" for block in walk.blocks)
        leaves = re.match(r"exit\b|exec +[a-z./\"$]", text)
        if leaves and (runs or not (in_braces or is_failure(text))):
            return


def is_failure(text: str) -> bool:
    return re.fullmatch(r"exit +[1-9]\d*", text) is not None


def _not(value: bool | None) -> bool | None:
    return None if value is None else not value


def _all(values: list[bool | None]) -> bool | None:
    return False if False in values else None if None in values else True


def _any(values: list[bool | None]) -> bool | None:
    return True if True in values else None if None in values else False


def _matches(value: str | None, pattern: str, variables: Mapping[str, str]) -> bool | None:
    expanded = expand(pattern.strip(), variables)
    if expanded == "*":
        return True
    return None if value is None or expanded is None else fnmatchcase(value, expanded)


def _condition(text: str, variables: Mapping[str, str]) -> bool | None:
    words = ["(" if w in ("[[", "[") else ")" if w in ("]]", "]") else w for w in _TEST_WORD.findall(text)]
    # Between commands && and || bind alike; inside [[ ]] they do not.
    joins = set(re.findall(r"\] +(&&|\|\|)", text))
    if len(joins) > 1 or words.count("(") + words.count("!") > _MAX_NESTING:
        return None
    return _expression(words, variables)


def _expression(words: list[str], variables: Mapping[str, str]) -> bool | None:
    for operator, combine in (("||", _any), ("&&", _all)):
        if len(operands := _split(words, operator)) > 1:
            return combine([_expression(operand, variables) for operand in operands])
    match words:
        case ["!", *rest]:
            return _not(_expression(rest, variables))
        case ["(", *inner, ")"]:
            return _expression(inner, variables)
        case [left, "==" | "=" | "!=" as operator, right]:
            equal = _matches(expand(left, variables), right, variables)
            return _not(equal) if operator == "!=" else equal
        case ["-n" | "-z" as operator, word]:
            value = expand(word, variables)
            return None if value is None else bool(value) == (operator == "-n")
    return None


def _split(words: list[str], operator: str) -> list[list[str]]:
    operands: list[list[str]] = [[]]
    depth = 0
    for word in words:
        depth += (word == "(") - (word == ")")
        if word == operator and depth == 0:
            operands.append([])
        else:
            operands[-1].append(word)
    return operands
