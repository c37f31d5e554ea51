"""A pair's evidence in its published shape."""

from collections.abc import Callable

from evals.reports.evidence import schema
from evals.reports.evidence.files import MadeFile
from evals.reports.evidence.pair import ArmEvidence, JudgementEvidence, PairEvidence
from judges import pairwise, rubric
from judges.pairs import Side

# This gives the address from which an arm's file can be downloaded, if there is a server.
Addresser = Callable[[ArmEvidence, MadeFile], str | None]


def pair_entry(evidence: PairEvidence, address_of: Addresser = lambda *_: None) -> schema.PairEntry:
    pair, outcome = evidence.pair, evidence.pair.outcome
    return schema.PairEntry(
        run_id=evidence.run.id,
        task_id=pair.task.id,
        round=pair.round,
        status="scored" if outcome else "unscored" if pair.unscored_reason else "pending",
        extra=pair.round > evidence.run.rounds,
        pruned=evidence.is_pruned,
        score=outcome.score if outcome else None,
        reason=outcome.reasoning if outcome else pair.unscored_reason,
        prompt=pair.task.prompt,
        baseline=_arm(evidence.arms[Side.BASELINE], address_of),
        candidate=_arm(evidence.arms[Side.CANDIDATE], address_of),
        judgements=[
            _judgement(each) for each in evidence.judgements if each.judgement or each.error
        ],
    )


def _arm(arm: ArmEvidence, address_of: Addresser) -> schema.ArmEntry:
    return schema.ArmEntry(
        label=arm.skill or arm.label,
        answer=_answer(arm, address_of),
        error=arm.error,
        checks=[schema.CheckEntry.model_validate(check.model_dump()) for check in arm.checks],
    )


def _answer(arm: ArmEvidence, address_of: Addresser) -> schema.AnswerEntry | None:
    if not (answer := arm.answer):
        return None
    actions = [
        schema.ActionEntry(
            kind=each.kind,
            text=each.text,
            status=each.status,
            exit_code=each.exit_code,
            ending=each.ending,
            output=each.output,
        )
        for each in answer.actions or ()
    ]
    files = [
        schema.FileEntry(
            path=file.path,
            size=None if file.content is None else len(file.content),
            text=file.rendering.text if file.rendering else "",
            problem=file.problem,
            url=None if file.content is None else address_of(arm, file),
        )
        for file in arm.files
    ]
    pages = [schema.PageEntry(path=p.path, text=p.text, problem=p.problem) for p in answer.pages]
    return schema.AnswerEntry(
        text=answer.text,
        stop=answer.stop,
        diff=answer.diff,
        actions=actions,
        files=files,
        pages=pages,
    )


def _judgement(evidence: JudgementEvidence) -> schema.JudgementEntry:
    fields: dict[str, object] = {"side": evidence.side, "error": evidence.error}
    match evidence.judgement:
        case pairwise.Judgement(margin=margin, rationale=rationale):
            fields |= {"winner": evidence.winner or "tie", "margin": margin, "rationale": rationale}
        case rubric.Grading():
            fields["dimensions"] = [
                {
                    "label": dimension.label,
                    "score": mark.score,
                    "max": dimension.max_score,
                    "rationale": mark.rationale,
                }
                for dimension, mark in evidence.marks
            ]
    return schema.JudgementEntry.model_validate(fields)
