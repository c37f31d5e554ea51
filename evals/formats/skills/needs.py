"""Tells from a skill's text what it works through: a user, services and git's history.

Many skills only mention such things, so each mention is weighed, and a long skill needs more.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from typing import NamedTuple

from evals.formats.files.text import as_text
from evals.formats.findings import Findings, InputError
from evals.formats.skills import kinds
from evals.formats.skills.hosts import CODEX_SETTINGS
from evals.formats.skills.passages import LONGEST_LINE, Passage, passages_in
from evals.formats.skills.plugin_parts import PartKind
from evals.formats.skills.skill import Skill
from evals.formats.syntax.yaml_document import parse_yaml
from judges.counterparts import LONGEST_TOOL_NAME, tool_name

# These commands do nothing without their service.
SERVICES = {
    "acli": "Atlassian",
    "argocd": "Argo CD",
    "aws": "AWS",
    "az": "Azure",
    "azd": "Azure",
    "bq": "BigQuery",
    "doctl": "DigitalOcean",
    "firebase": "Firebase",
    "flyctl": "Fly.io",
    "gcloud": "Google Cloud",
    "gh": "GitHub",
    "glab": "GitLab",
    "gsutil": "Google Cloud",
    "heroku": "Heroku",
    "jira": "Atlassian",
    "kubectl": "Kubernetes",
    "netlify": "Netlify",
    "railway": "Railway",
    "sentry-cli": "Sentry",
    "stripe": "Stripe",
    "supabase": "Supabase",
    "vercel": "Vercel",
    "wrangler": "Cloudflare",
}
MOST_SERVERS = 10
MOST_TOOLS = 40
_MOST_CHARACTERS_READ = 200_000
# From each of these lengths on, a skill needs one more point of evidence.
_LENGTHS = (1500, 5000, 10_000, 20_000)


class Kind(StrEnum):
    USER = "a user"
    SERVER = "MCP server"
    COMMAND = "command"
    HISTORY = "git's history"


@dataclass(frozen=True)
class Need:
    kind: Kind
    # A server's or a command's name, and a server's tools, are all fit for a mock.
    name: str = ""
    tools: tuple[str, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        return f"the {self.name} {self.kind}" if self.name else self.kind.value

    @property
    def service(self) -> str:
        """A command and a server that lead to the same service can stand in for each other."""
        return re.sub(r"[\W_]|mcp|server", "", SERVICES.get(self.name, self.name).lower())


USER, HISTORY = Need(Kind.USER), Need(Kind.HISTORY)


class _Weight(IntEnum):
    SHOWN = 0
    HINTED = 1
    ORDERED = 2
    DECLARED = 5


class _Mention(NamedTuple):
    need: Need
    weight: int


_PROGRAM = "|".join(SERVICES)
_COMMAND = re.compile(
    rf"(?m)(?:^(?:\$ )?|`|\$\(|[|&;] )({_PROGRAM})(?= +[a-z-]|`)"
    rf"|\b(?:[Rr]un|[Uu]s(?:e|ing)|with|via) (?:the )?({_PROGRAM})(?![\w-])"
)
_COMMAND_IN_A_SCRIPT = re.compile(
    rf"(?m)(?:^[ \t]*+(?:if !? ?)?|\$\(|\| |&& )({_PROGRAM}) [a-z]"
    rf"""|[\[(]["']({_PROGRAM})(?:["'][,\]]| [a-z])"""
)
_CLI = re.compile(r"\b([A-Z]\w{2,20}) CLI\b")
_BY_SERVICE = {service.lower(): name for name, service in reversed(SERVICES.items())}
_READS_HISTORY = re.compile(
    r"\bgit (?:log|blame|bisect|shortlog|describe|rev-list|cherry-pick|rebase|merge|show)\b"
    r"|\bgit diff [^`|\n]{0,100}?(?:\S\.\.\.?[\w<$]|HEAD[~^]|\b(?:main|master|origin)\b)"
    r"|\b(?i:analy[sz]\w+|read\w*|scan\w*|search\w*|from|check|review)"
    r" (?:the )?(?:git (?:history|commits)|commit history)\b"
    r"""|["']git["'], \[?["'](?:log|blame|shortlog|rev-list)["']"""
)
_ABOUT_HISTORY = re.compile(r"(?i)\b(git|branch(es)?|commits?|changelogs?|release notes)\b")
_QUALIFIED_TOOL = re.compile(
    r"\bmcp__([A-Za-z0-9][\w-]{0,60}?)(?:__([\w-]*)|(?![\w-]))"
    r"|(?<![\w/])mcp_([a-z0-9][a-z0-9-]{1,39})_([a-z][\w-]++)(?!\.\w)"
    r"|`([A-Z]\w{1,39}):([a-z]+[_-][\w-]+)`",
    re.ASCII,
)
_SERVER_IN_WORDS = re.compile(
    r"(?:\b([A-Z][\w-]{1,19}(?: [A-Z][\w-]{1,18})?)|(?:\b[Tt]he `?|`)([a-z][a-z0-9-]{1,39})`?)"
    r"\*{0,2} MCP\b|\bMCP server `([\w-]{1,40})`",
    re.ASCII,
)
_UNNAMED_SERVER = re.compile(r"` MCP tool\b|\bMCP tools?:? `|\b(?:[Uu]se|using|via) (?:the )?MCP t")
_NO_NAME = re.compile(
    r"an?|all|and|any|available|basic|both|build\w*|call|check\w*|configure\w*|connected|creat\w+|custom"
    r"|direct|discover|each|execute|existing|external|following|for|go|hosted|if|in|includes"
    r"|install|java|kotlin|local|net|new|no|node|official|other|php|python|relevant|remote"
    r"|require[ds]?|right|ruby|run|rust|same|some|swift|the|these|this|typescript|up|uses?|using"
    r"|via|when|which|with|your"
)
_BARE_TOOL = re.compile(r"`(?:([\w\[\]-]{1,40}):)?([A-Za-z]+[_-][\w-]{1,50})[`(]", re.ASCII)
_TOOL_VERB = re.compile(
    r"(?!list_tools)(add|create|delete|edit|fetch|generate|get|list|query|save|search|send|update)_"
)
_ASKS = re.compile(
    r"(?i)\bask (?:the |your )?(?:user|human|me)\b|AskUserQuestion|\binterview (?:me|the user)"
    r"|\bquestions? (?:\w+ )?at a time|\bquestions one (?:at a time|by one)"
    r"|\bask\b[^.]{0,30}\b(?:clarifying questions?|questions? (?:first|before))|\bask before\b"
    r"|\b(?:wait for|get|after) (?:the |their |explicit |user\S* ){0,3}(?:approval|confirmation)"
    r"|\bwait for (?:the user|their|(?:an|the) (?:answer|reply))|\bconfirm with the user"
    r"|\b(?:before|first)\b[^.]{0,60}\bask (?:wh|how|for|about)"
)
_NEGATION = r"(?i)(?:\b(?:never|do not|don't|avoid|not for|instead of|no need)\b|❌)"
_FORBIDS = re.compile(rf"{_NEGATION}[^.;]{{0,100}}$")
_HEDGE = re.compile(
    r"(?i)\b(optional(ly)?|(if|when|where) (\S+ ){0,6}(available|installed|configured|connected)"
    r"|if possible|recommended|consider|for example|such as|alternatively|can also|fall ?back)\b"
    r"|^[\W\d]*(if|when) |^\|"
)
_ORDER = re.compile(
    r"(?i)\b(run|uses?|using|call|fetch|read|get|check|create|list|query|look|find|pull|search"
    r"|inspect|open|post|file|capture|execute|deploy|update|prefer|with|via|through)\b"
)
_REQUIRES = re.compile(r"(?i)\b(requires?|prereq\w*|must be (\w+ )?(connected|authenticated))\b")
_USES_A_SERVER = re.compile(
    r"(?i)\b(us(e|es|ing)|call\w*|via|with|through|by|from|in|on|ask|query|fetch|find|read|search)"
    r"\b[^.,;]{0,40}\bMCP\b"
)
# By its description, such a skill teaches its subject, or is about MCP servers as such.
_TEACHES = re.compile(
    r"(?i)\b(guid(e for|ance)|covering|best practices|tutorials?|patterns|learn\w*) (?!MCP)"
)
_ABOUT_MCP = re.compile(
    r"(?i)\b(add|audit|build|configur|creat|generat|implement|review|troubleshoot)\w*"
    r"( (?!using|via|with|through)\S+){0,6} \(?(MCP|Model Context Protocol)\b"
)
_SCRIPTS = (".bash", ".cjs", ".js", ".mjs", ".ps1", ".py", ".rb", ".sh", ".ts")


def needs_of(skill: Skill) -> list[Need]:
    if skill.kind is not kinds.Kind.SKILL:
        # Such a text is about many kinds of work, of which a suite need not try each.
        return [Need(Kind.SERVER, p.name) for p in skill.parts if p.kind is PartKind.SERVER]
    body, files = skill.body[:_MOST_CHARACTERS_READ], _named_files(skill)
    guides = [text for path, text in files.items() if path.endswith(".md")]
    scripts = [text for path, text in files.items() if path.endswith(_SCRIPTS)]
    # A guide is for only some tasks, so it counts only where the body says little by itself.
    texts = [body, *guides] if len(body) < _LENGTHS[0] else [body]
    written = (each for text in texts for part in passages_in(text) for each in _in_passage(part))
    subject = re.split(_NEGATION, f"{skill.name} {skill.description}"[: 2 * LONGEST_LINE])[0]
    said = [*_described(skill), *written]
    if _ABOUT_MCP.search(subject):
        said = [each for each in said if each.need.kind is not Kind.SERVER]
    mentions = _under_one_name([*_declared(skill), *_in_scripts(scripts), *said], skill.name)
    found = _weighty(mentions, sum(map(len, texts)), subject)
    servers = [each for each in found if each.kind is Kind.SERVER][:MOST_SERVERS]
    return [
        *(_with_tools(each, mentions, [body, *guides], len(servers) == 1) for each in servers),
        *(each for each in found if each.kind is not Kind.SERVER),
    ]


def _named_files(skill: Skill) -> dict[str, str]:
    files, left = {}, _MOST_CHARACTERS_READ
    for path, text in skill.named_files().items():
        files[path] = text[:left]
        left -= len(files[path])
    return files


def _weighty(mentions: Sequence[_Mention], characters: int, subject: str) -> list[Need]:
    orders: Counter[Need] = Counter()
    hints: Counter[Need] = Counter()
    for need, weight in mentions:
        (hints if weight == _Weight.HINTED else orders)[need] += weight
    enough = _Weight.ORDERED + bisect(_LENGTHS, characters)
    bonus = 0 if _TEACHES.search(subject) else _Weight.ORDERED
    # No number of hints makes up for an order.
    return [
        need
        for need, points in orders.items()
        if points and points + min(hints[need], 1) + bonus * _is_about(need, subject) >= enough
    ]


def _is_about(need: Need, subject: str) -> bool:
    if need == HISTORY:
        return bool(_ABOUT_HISTORY.search(subject))
    names = {need.name.lower(), SERVICES.get(need.name, need.name).lower()} - {""}
    return any(f" {_plain(name)} " in f" {_plain(subject)} " for name in names)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text[: 2 * LONGEST_LINE].lower()))


def _declared(skill: Skill) -> Iterator[_Mention]:
    yield from (_Mention(_server(name), _Weight.DECLARED) for name in _codex_dependencies(skill))
    allowed = str(skill.frontmatter.get("allowed-tools") or "")
    commands = "\n".join(re.findall(r"Bash\(([^()]{1,200})\)", allowed))
    permitted = [*_qualified_tools(allowed), *_needs_in(re.sub(r"[: ]\*", " x", commands))]
    yield from _once_each(permitted, _Weight.ORDERED + _Weight.HINTED)


def _described(skill: Skill) -> Iterator[_Mention]:
    for text in (skill.description, str(skill.frontmatter.get("compatibility") or "")):
        for sentence in text[: 2 * LONGEST_LINE].split(". "):
            yield from _in_passage(Passage(sentence))


def _codex_dependencies(skill: Skill) -> Iterator[str]:
    with suppress(InputError):
        text = as_text(skill.files.get(CODEX_SETTINGS, b"")) or ""
        tools = parse_yaml(text, CODEX_SETTINGS, Findings()).at(("dependencies", "tools"))
        for tool in tools if isinstance(tools, list) else ():
            if isinstance(tool, dict) and tool.get("type") == "mcp" and tool.get("value"):
                yield str(tool["value"])


def _in_scripts(scripts: Sequence[str]) -> Iterator[_Mention]:
    for text in scripts:
        needs = [Need(Kind.COMMAND, "".join(each)) for each in _COMMAND_IN_A_SCRIPT.findall(text)]
        yield from _once_each(
            needs + [HISTORY] * bool(_READS_HISTORY.search(text)), _Weight.ORDERED
        )


def _in_passage(passage: Passage) -> Iterator[_Mention]:
    if needs := list(_needs_in(passage.text)):
        weight = _weight_of(passage)
        # A name before "MCP" is often no server's, as in "Checking MCP settings".
        is_used = _USES_A_SERVER.search(passage.text) or any(each.tools for each in needs)
        is_loose = weight is _Weight.ORDERED and not is_used
        yield from _once_each([each for each in needs if each.kind is not Kind.SERVER], weight)
        servers = [each for each in needs if each.kind is Kind.SERVER]
        yield from _once_each(servers, _Weight.HINTED if is_loose else weight)
    asks = not passage.is_code and _ASKS.search(passage.text)
    if asks and not _FORBIDS.search(passage.text, 0, asks.start()):
        is_sure = not (passage.is_an_aside or re.search(r"(?i)\bif\b", passage.text))
        yield _Mention(USER, _Weight.DECLARED if is_sure else _Weight.HINTED)


def _once_each(needs: Sequence[Need], weight: int) -> Iterator[_Mention]:
    """A repeat within one passage adds only its tool's name."""
    seen = set()
    for need in needs:
        yield _Mention(need, _Weight.SHOWN if need in seen else weight)
        seen.add(need)


def _weight_of(passage: Passage) -> _Weight:
    words = re.sub(r"`[^`]*`", "", passage.prose)
    if passage.is_an_aside or _FORBIDS.search(re.split("`|MCP", passage.prose)[0]):
        return _Weight.SHOWN
    if _HEDGE.search(words):
        return _Weight.HINTED
    if passage.is_a_prerequisite or _REQUIRES.search(words):
        return _Weight.DECLARED
    return _Weight.ORDERED if passage.is_in_a_step or _ORDER.search(words) else _Weight.HINTED


def _needs_in(text: str) -> Iterator[Need]:
    clis = (_BY_SERVICE.get(each.lower(), "") for each in _CLI.findall(text))
    for name in (*map("".join, _COMMAND.findall(text)), *filter(None, clis)):
        yield Need(Kind.COMMAND, name)
    if _READS_HISTORY.search(text):
        yield HISTORY
    yield from _qualified_tools(text)
    for written in map("".join, _SERVER_IN_WORDS.findall(text) if "MCP" in text else ()):
        if words := [each for each in written.lower().split() if not _NO_NAME.fullmatch(each)]:
            yield _server(" ".join(words))
    if _UNNAMED_SERVER.search(text):
        yield _server("")


def _qualified_tools(text: str) -> Iterator[Need]:
    """Hosts write `mcp__server__tool`, `mcp_server_tool` or `Server:tool_name`."""
    for found in _QUALIFIED_TOOL.finditer(text):
        server = _server(found[1] or found[3] or found[5].lower(), found[2] or found[4] or found[6])
        # A skill about MCP itself writes `mcp__server__tool`, and means none.
        if server.service:
            yield server


def _server(written: str, tool: str | None = None) -> Need:
    """A skill's text is not trusted, so a name is kept to what a mock may be called."""
    name = "-".join(re.findall(r"[A-Za-z0-9][A-Za-z0-9_]*", written))[:40]
    return Need(Kind.SERVER, name, (tool,) if tool else ())


def _under_one_name(mentions: Sequence[_Mention], skill_name: str) -> list[_Mention]:
    """One server may be "Chrome DevTools", "DevTools" and just "the MCP tools"."""
    counts = Counter(each.need.name for each in mentions if each.need.kind is Kind.SERVER)
    usual = [name for name, _ in counts.most_common(3 * MOST_SERVERS) if name]

    def renamed(need: Need) -> Need:
        if need.kind is not Kind.SERVER:
            return need
        if not need.name:
            return replace(need, name=next(iter(usual), _server(skill_name).name or "service"))
        own = f" {_plain(need.name)}"
        others = ((name, f" {_plain(name)}") for name in usual)
        alike = (name for name, plain in others if own.endswith(plain) or plain.endswith(own))
        return replace(need, name=next(alike, need.name))

    return [_Mention(renamed(need), weight) for need, weight in mentions]


def _with_tools(
    server: Need, mentions: Sequence[_Mention], texts: Sequence[str], is_the_only_one: bool
) -> Need:
    tools = [tool for each in mentions if each.need == server for tool in each.need.tools]
    for prefix, tool in [] if tools else _BARE_TOOL.findall("\n".join(texts)):
        # A bare name could be any server's.
        if prefix.lower() == server.name.lower() or (is_the_only_one and _TOOL_VERB.match(tool)):
            tools.append(tool)
    fitting = (each for each in tools if len(tool_name(server.name, each)) <= LONGEST_TOOL_NAME)
    return replace(server, tools=tuple(dict.fromkeys(fitting))[:MOST_TOOLS])
