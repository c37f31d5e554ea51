"""Every stored document goes through one loader."""

import pytest

from evals.documents import UnreadableDocumentError, dump, load
from evals.plans.options import OptionError, Options
from judges.values import Value


class Note(Value):
    words: list[str]

    upgrades = (
        lambda old: {"text": old["body"]},
        lambda old: {"words": old["text"].split()},
    )


@pytest.mark.parametrize(
    "stored",
    [{"body": "a b"}, {"_version": 2, "text": "a b"}, {"_version": 3, "words": ["a", "b"]}],
)
def test_each_older_version_is_upgraded_step_by_step(stored):
    assert load(Note, stored) == Note(words=["a", "b"])


def test_a_document_is_stored_with_its_version():
    assert dump(Note(words=[])) == {"_version": 3, "words": []}


def test_a_version_from_the_future_is_refused_with_the_remedy():
    with pytest.raises(UnreadableDocumentError, match=r"version 4\. Upgrade skilleval"):
        load(Note, {"_version": 4, "words": []})


@pytest.mark.parametrize("stored", [None, [], {}, {"body": 3}, {"_version": 3, "words": 3}])
def test_any_damage_is_one_kind_of_error(stored):
    with pytest.raises(UnreadableDocumentError, match="A stored Note is damaged"):
        load(Note, stored)


def test_a_retired_option_is_ignored_when_stored_and_refused_as_input():
    assert load(Options, {"runs": 3, "retired": True}).runs == 3
    with pytest.raises(OptionError):
        Options.read({"retired": True})
