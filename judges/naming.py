"""A judge knows two answers as A and B, and a reader knows them by their names."""

import re

_BY_NOUN = r"(?:(?:[Tt]he )?(?:[Aa]nswer|[Rr]esponse) )"
# A lone A may be an article, and a lone B a column's or a plan's name.
_OPENS_A_CLAUSE = (
    r"(?:^|(?<=[.;,:] )|(?<=\bthan )|(?<=\bwhile )|(?<=\bwhereas )|(?<=\bbut )|(?<=\band )"
    r"|(?<=\bbecause )|(?<=\bunlike )|(?<=\bonly )|(?<=\bOnly ))"
)
_ACTS = (
    r"(?=['\u2019]s\b|[.,;]| (?:is|was|has|had|does|did|also|only|never|(?!\w+(?:ss|ous)\b)\w+s)\b)"
)
_MENTION = re.compile(rf"{_BY_NOUN}([AB])\b|{_OPENS_A_CLAUSE}([AB]){_ACTS}")
_LETTER = re.compile(r"\bB\b|(?<!^)(?<![.!?] )\bA\b|\bA(?= \w+(?:ed|ly)\b)")


def with_names(reason: str, first: str, second: str) -> str:
    """`first` was shown as A. Where a letter may still stand for an answer, both are explained."""

    def name(found: re.Match[str]) -> str:
        own = first if (found[1] or found[2]) == "A" else second
        opens_a_sentence = re.search(r"(^|[.!?] )$", reason[: found.start()])
        return opening_with(own) if opens_a_sentence else own

    named = _MENTION.sub(name, reason)
    is_unclear = _LETTER.search(_MENTION.sub("it", reason))
    return f"{named} (A is {first}, and B is {second}.)" if is_unclear else named


def opening_with(label: str) -> str:
    """A skill's or a model's own name keeps its spelling."""
    return f"T{label[1:]}" if label.startswith("the ") else label
