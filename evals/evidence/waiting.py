"""Tells whether an answer stopped on a question with its work undone, and nobody could reply.

A finished answer often closes with a question too, so only clear cases count.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from evals.evidence.answer import Answer
from evals.formats.lint import words_of
from judges.assertions import Check
from judges.tasks import Assertions, Task

# An answer with more words than this, apart from its questions, has done something.
MOST_WORDS_OF_A_PREAMBLE = 45
# One that says that it is waiting may explain itself at this length.
MOST_WORDS_OF_A_PLAN = 150
# A longer one is more likely a turn of phrase.
MOST_WORDS_OF_A_QUESTION = 30
# So many words may follow the last question, as in "Then I can write it."
MOST_CLOSING_WORDS = 50
_LONGEST_TEXT = 20_000

_CODE = re.compile(r"(?s)```.*?(?:```|$)")
_QUOTATION = re.compile(r'(?m)"[^"\n]{0,400}"|“[^”\n]{0,400}”|`[^`\n]{0,400}`|^>.*')
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\d\.)[*_)]{0,3} +|(?<=[。？])")
_LIST_ITEM = re.compile(r"\W{0,3}(\d{1,2}|[A-Fa-f])[.):]|[-*•|]( |$)|\W{0,3}Option\b")
_QUESTION = re.compile(r"[?？؟][\s*_)]*(\([^()]*\)\W*)?$")
_NEEDS_MORE = r"(a (bit|few|little) |some )?more"
_TO_GO_ON = r"\b(type|reply( with)?|say) \S+ to (confirm|proceed|continue|go ahead)\b"
_REQUEST = re.compile(
    r"(?i)\b(please|if you (could|can)) (\w+ )?(provide|share|paste|send|tell|clarify|specify"
    r"|confirm|give|describe|choose|pick|answer|let me know (wh|how))|^\W*(tell me|let me know) wh"
    rf"|\bI('ll| will| would|'d)? need (to know|you to|{_NEEDS_MORE})|{_TO_GO_ON}"
)
_OFFER = re.compile(
    r"(?i)\b(want me to|like me to|(shall|should|can) I (also|\w+ (any|more|further))"
    r"|(would you like|do you (want|need))"
    r" (to (know|hear|learn|see|talk)|more|an?y?|some|help|further)"
    r"|any (\w+ )?questions|anything|something else|(that|this) help|make sense"
    r"|(how|what) (else )?(can|may) I (help|assist|do)|how about|what about you|what do you think"
    r"|feel free|if you('d| would)? (like|want|need|have|meant)|for (more|further)|a more \w+)\b"
)
_WAITS = re.compile(
    r"(?i)\b(before (I|we) |before (writing|building|making|starting|proceeding|implementing)"
    r"|once (you|I (have|know|hear|get|understand))|(then|and) I('ll| will| can) \w+"
    rf"|I('ll| will| would|'d)? need (to (know|understand)|{_NEEDS_MORE})"
    rf"|\bwait(ing)? for your|here('s| is) what I need|{_TO_GO_ON}"
    r"|(a few|a couple of|one|two|three|first|quick|clarifying) questions?"
    r"|(could|can) you (please )?(provide|clarify|share|paste|specify)"
    r"|(\w+n't|not) (have )?enough|(you|\w+n't|not) (\w+ ){0,2}"
    r"(provided?|included?|attach(ed)?|specif(y|ied)|shared?|pasted?)\b)"
)
_ASKS_LEAVE = re.compile(
    r"(?i)\b((shall|should|may|can) (I|we)|(want|like) me to|ready (for me )?to|ok(ay)? to)"
    r" (proceed|go ahead|start|begin|implement|build)\b|\bdo you approve"
    r"|\b(design|plan|approach|outline|this) (look|sound)s? (right|good|correct|ok)"
)
_PROPOSES = re.compile(r"(?i)\b(propos\w+|my plan|the plan|design|approach|I('d| would) suggest)\b")
_PREAMBLE = re.compile(
    r"(?i)\b(help|assist|happy to|glad to|sure|of course|got it|understood|thanks|let's|unclear"
    r"|I('m| am|'ll| will) us(e|ing) the [\w*:-]+ skill"
    r"|great (idea|question)|I('ve)? (looked|read|checked|found|see|can't|cannot|couldn't))\b"
)
_DELIVERS = re.compile(r"(?i)\bhere('s| is| are)\b(?![^.:]{0,40}\b(questions?|need|options))")
_HOLDS_BACK = re.compile(
    r"(?i)\bbefore (I|we) (can )?(proceed|continue|go|start|begin|implement|build|write|move)"
)
_WANTS_A_QUESTION = re.compile(
    r"(?i)\b(ask(s|ing)? (me|us|the user|for|wh\w+|about|before|first|an?|one|some|at least|\d+)"
    r"|questions? (for|to|about|that|on|which)|(write|generate|create|give|list|suggest|make|with"
    r"|rephrase|rewrite|draft|translate)\b[^.?!\n]{0,50}\bquestions?|clarif(ying|ication)"
    r"|quiz\w*|riddles?|trivia|jokes?|survey|interview\w*|questionnaire|socratic"
    r"|role.?play|play the role)\b"
)
_REWORDS_A_QUESTION = re.compile(
    r"(?i)\b(rewrite|rephrase|reword|translate|proofread)\b[^?:\n]{0,200}[:\n][^?]{0,1000}\?"
)
_EXPECTS_A_QUESTION = re.compile(
    r"(?i)\b(asks?|asking|questions?|clarif\w+|(seeks?|requests?|waits? for) (\w+ ){0,2}"
    r"(confirmation|approval|details|information))\b"
)
_FORBIDS = re.compile(r"(?i)\b(not|never|without|no|avoids?|instead of|rather than)\b|n't\b")
_MERELY_REFERS = re.compile(r"(?i)\b(the|their|user's|this) questions?\b|\b(user|task|prompt) asks")


def awaits_a_reply(task: Task, answer: Answer, checks: Sequence[Check]) -> bool:
    # A simulated user has heard the question, and chose to end there.
    if (task.user and task.user.knows) or answer.stop != "finished":
        return False
    if _has_passed(task, checks) or wants_a_question(task):
        return False
    lacks_its_work = (task.verify or task.checks_files) and not all(each.passed for each in checks)
    # A branch or a worktree may be all that was asked for, and then an offer follows it.
    may_be_done = answer.has_only_prepared and not asks_something(answer.text)
    return stops_on_a_question(
        answer.text,
        has_changes=_has_worked(answer, checks),
        should_have_changes=answer.diff is not None and bool(lacks_its_work) and not may_be_done,
    )


def _has_worked(answer: Answer, checks: Sequence[Check]) -> bool:
    """A commit is work, though it may change no file."""
    has_committed = any(each.path.endswith("/COMMIT_EDITMSG") for each in answer.changes)
    passes_its_tests = any(each.passed for each in checks if each.is_of_hidden_tests)
    return answer.has_changes or has_committed or (answer.has_only_prepared and passes_its_tests)


def _has_passed(task: Task, checks: Sequence[Check]) -> bool:
    """Any question would pass a limit on length, or a ban on some words."""
    bans = {"must_not_contain", "regex_not_match", "min_length", "max_length", "loads_skill"}
    bans |= {"max_tool_calls", "max_turns", "did_not_call", "did_not_run"}
    telling = Assertions(**task.assertions.model_dump(exclude=bans)).count or task.verify
    return bool(telling and checks) and all(each.passed for each in checks)


def wants_a_question(task: Task) -> bool:
    """Whether the task's right answer may be a question."""
    rubric, wanted = task.rubric, task.assertions
    expected = [rubric.guidance, *(d.description for d in rubric.dimensions)] if rubric else []
    return (
        any(_says(_EXPECTS_A_QUESTION, _MERELY_REFERS.sub("", each)) for each in expected)
        or any(_says(_WANTS_A_QUESTION, each) for each in (task.context, task.prompt))
        or bool(_REWORDS_A_QUESTION.search(task.prompt[:_LONGEST_TEXT]))
        or any("?" in each for each in wanted.must_contain)
        or any(r"\?" in each or "[?]" in each for each in wanted.regex_match)
    )


def _says(pattern: re.Pattern[str], text: str) -> bool:
    """A negation earlier in the sentence turns it round."""
    for sentence in re.split(r"[.;\n]", text[:_LONGEST_TEXT]):
        if (found := pattern.search(sentence)) and not _FORBIDS.search(sentence, 0, found.start()):
            return True
    return False


def asks_something(text: str) -> bool:
    """An offer to do more is no question."""
    return not all(map(_is_an_offer, _Message.of(text).asks))


def stops_on_a_question(
    text: str, *, has_changes: bool = False, should_have_changes: bool = False
) -> bool:
    message = _Message.of(text)
    if not message.asks or _words(message.closing) > MOST_CLOSING_WORDS:
        return False
    told, whole = " ".join(message.told), " ".join([*message.told, *message.asks])
    length = _words(message.told) + message.words_of_code
    if has_changes:
        return any(_HOLDS_BACK.search(each) for each in (*message.asks, *message.told[-2:]))
    if _ASKS_LEAVE.search(message.asks[-1]):
        is_a_proposal = length <= MOST_WORDS_OF_A_PREAMBLE or _PROPOSES.search(told)
        return should_have_changes or bool(is_a_proposal)
    if should_have_changes:
        return True
    if message.words_of_code or _DELIVERS.search(whole) or all(map(_is_an_offer, message.asks)):
        return False
    offers_choices = len(message.choices) > 1 and _words(message.choices) <= MOST_WORDS_OF_A_PLAN
    if offers_choices or _WAITS.search(whole):
        return length <= MOST_WORDS_OF_A_PLAN
    # "Paris. Are you planning a trip?" has answered, where "Glad to help. Which city?" has not.
    is_a_preamble = length <= MOST_WORDS_OF_A_PREAMBLE and (not told or _PREAMBLE.search(told))
    is_brief = _words([*message.asks[:1], *message.choices]) <= MOST_WORDS_OF_A_QUESTION
    return bool(is_a_preamble) and is_brief


@dataclass
class _Message:
    """This is a final message, with what it asks of the user set apart from what it tells."""

    words_of_code: int
    asks: list[str] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    # It tells this after the last thing that it asks.
    closing: list[str] = field(default_factory=list)
    # These lines are listed under what it asks.
    choices: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, text: str) -> Self:
        text = text[-_LONGEST_TEXT:].replace("\u2019", "'")
        message = cls(_words(_CODE.findall(text)))
        lines = _QUOTATION.sub("it", _CODE.sub("", text)).split("\n")
        for line in filter(None, map(str.strip, lines)):
            if not _LIST_ITEM.match(line):
                for sentence in filter(None, _SENTENCE_END.split(line)):
                    message._add(sentence)
            elif message.asks and not message.closing:
                message.choices.append(line)
            elif _QUESTION.search(line[-200:]) and _WAITS.search(" ".join(message.told[-2:])):
                message._add(line)
            else:
                # Any other question in a list is part of the answer, as in a checklist.
                message.told.append(line)
                message.closing.append(line)
        return message

    def _add(self, sentence: str) -> None:
        if _QUESTION.search(sentence[-200:]) or _REQUEST.search(sentence):
            self.asks.append(sentence)
            self.closing = []
        else:
            self.told.append(sentence)
            self.closing.append(sentence)


def _is_an_offer(ask: str) -> bool:
    return bool(_OFFER.search(ask)) and not ask.startswith("Please")


def _words(texts: Iterable[str]) -> int:
    return sum(len(list(words_of(each))) for each in texts)
