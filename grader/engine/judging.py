"""Turn what a child saw into a result. This runs in the trusted process."""

import signal
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from grader.authoring import Check, Evidence
from grader.authoring.mistakes import Verdict
from grader.catalog import Exercise
from grader.engine import definitions, wording
from grader.engine.comparing import compare, digested
from grader.engine.diagnosing import Cause, diagnose
from grader.engine.probing import NO_CUDA, Prober
from grader.engine.replies import MAX_OUTPUT, Loaded, Printed, Reply, Stuck
from grader.errors import GraderError
from grader.isolation.processes import MEMORY, Ending
from grader.observations import Failure, Outcome
from grader.results import CheckResult, ExerciseResult, Finding

UNSURE = "The simulated GPU can't follow this code, so the points are given. Try it on a real GPU."
FATAL = {
    "exit": ("Your code ended the program, as `sys.exit` does.", "Return a result instead."),
    "input": (
        "Your code waits for `input()`, and nobody is there to type.",
        "Use the arguments that it is given.",
    ),
    "memory": (
        f"Your code asked for more than {MEMORY // 2**30} GB of memory.",
        "The inputs are tiny. Look for a size that is computed wrongly, or a list that never stops growing.",
    ),
}


class Judge:
    """Judges answers to one exercise for one seed, and computes each expected value once."""

    def __init__(self, exercise: Exercise, seed: int, files: Path) -> None:
        self.exercise, self.seed, self.files = exercise, seed, files
        self.checks = definitions.checks(exercise.id)
        self.oracle = definitions.oracle(exercise.id)
        self.mistakes = definitions.mistakes(exercise.id)
        self._subjects = {id(s): s for s in (self.oracle, *(s for m in self.mistakes for s in m.subjects))}
        self._probers: dict[int, Prober] = {}
        self._outcome = lru_cache(maxsize=2000)(self._probe)

    def expect(self) -> None:
        """Compute the usual expected values, while the child is at work."""
        for number in range(len(self.checks)):
            self._expected(number, ())

    def judge(self, replies: Sequence[Reply], ending: Ending, timeout: float) -> ExerciseResult:
        outcomes = {reply.check: reply for reply in replies if isinstance(reply, Outcome)}
        result = self._stopped(replies, outcomes, ending, timeout) or self._scored(outcomes)
        notes = (note for reply in replies if isinstance(reply, Loaded) for note in reply.notes)
        result.notes = [note[:400] for note in dict.fromkeys(notes)][:10]
        output = "".join(reply.text for reply in replies if isinstance(reply, Printed))
        result.output = output if len(output) <= MAX_OUTPUT else f"{output[:MAX_OUTPUT]}\n[cut short]"
        return result

    def _probe(self, subject: int, number: int, like: tuple[str, ...]) -> Outcome:
        names = vars(self._subjects[subject])
        prober = self._probers.setdefault(subject, Prober(lambda: names, f"{self.seed} {self.exercise.id}", self.files))
        return digested(self.checks[number], prober.run(self.checks[number], like))

    def _expected(self, number: int, like: tuple[str, ...]) -> Outcome:
        outcome = self._outcome(id(self.oracle), number, like)
        if outcome.failure or not outcome.values:
            reason = outcome.failure.text if outcome.failure else "it observed nothing"
            raise GraderError(f"The oracle failed its own check {self.checks[number].id}: {reason}")
        return outcome

    def _verdict(self, number: int, got: Outcome) -> Verdict:
        check = self.checks[number]
        got.absent = sorted(got.absent)[:100]
        expected = self._expected(number, tuple(got.absent))
        verdict = compare(check, digested(check, got), expected, on_gpu=check.kind == "device")
        if got.unsure and check.kind == "device" and verdict.problem in ("error", "device"):
            verdict.problem, verdict.text = "", UNSURE
        return verdict

    def _trial(self, subject: Any, verdict: Verdict) -> Verdict:
        theirs = self._outcome(id(subject), self.checks.index(verdict.check), tuple(verdict.got.absent))
        return compare(verdict.check, theirs, verdict.expected)

    def _stopped(
        self, replies: Sequence[Reply], outcomes: dict[str, Outcome], ending: Ending, timeout: float
    ) -> ExerciseResult | None:
        """The result of a run that earns nothing, whatever its values."""
        scored = [outcomes.get(check.id) for check in self.checks if check.weight]
        unloaded = [reply.failure for reply in replies if isinstance(reply, Loaded) and reply.failure]
        failures = unloaded + [outcome.failure for outcome in scored if outcome and outcome.failure]
        for failure in failures:
            if failure.kind == "forbidden":
                return self._named_zero("failed", "forbidden-builtin", f"It ran {failure.text[:200]}.", failure)
            if failure.kind in FATAL:
                return self.exercise.zero("crashed", *FATAL[failure.kind], failure.frames[-1:])
        if unloaded or (len(failures) == len(scored) and all(failure.on_load for failure in failures)):
            if NO_CUDA.search(failures[0].text):
                return self._named_zero("error", "hard-coded-cuda", failures[0].text[:700], failures[0])
            what = f"Your answer doesn't load. {failures[0].text[:700]}"
            return self.exercise.zero("error", what, wording.error_advice(failures[0]), failures[0].frames[-3:])
        if all(scored):
            return None
        if ending.how == "timeout":
            frames = next((reply.frames[-1:] for reply in replies if isinstance(reply, Stuck)), [])
            advice = "Look for a loop that never ends. If the code is only slow, raise --timeout."
            return self.exercise.zero("timed_out", f"Your code was still running after {timeout:g} s.", advice, frames)
        if ending.how == "memory":
            return self.exercise.zero("crashed", *FATAL["memory"])
        advice = "Look for `os._exit` or `abort`, endless recursion, or a call into C code."
        return self.exercise.zero("crashed", f"Your code ended its process ({_how(ending.code)}).", advice)

    def _named_zero(self, status: Any, mistake: str, evidence: str, failure: Failure) -> ExerciseResult:
        words = self.exercise.explain(mistake)
        assert words is not None
        result = self.exercise.zero(status, words.what, words.advice, failure.frames[-3:])
        finding = result.findings[0]
        finding.evidence, finding.mistake = evidence, self._listed(mistake)
        result.mistakes = [finding.mistake] if finding.mistake else []
        return result

    def _listed(self, mistake: str | None) -> str | None:
        """A shared pattern is always explained, but is named only where the exercise lists it."""
        return mistake if any(known.id == mistake and known.named for known in self.mistakes) else None

    def _scored(self, outcomes: dict[str, Outcome]) -> ExerciseResult:
        exercise = self.exercise
        verdicts = {c.id: self._verdict(n, outcomes[c.id]) for n, c in enumerate(self.checks) if c.id in outcomes}
        evidence = Evidence({id: verdict for id, verdict in verdicts.items() if verdict.check.weight})
        causes = diagnose(evidence, self.mistakes, self._trial, exercise.independent) if evidence.open else []
        findings = [self._finding(cause, verdicts[cause.shown_by]) for cause in causes]
        checks = [self._check(c, cents, verdicts.get(c.id), causes) for c, cents in zip(self.checks, self._cents())]
        blank = all(v.got.failure and v.got.failure.kind == "blank" for v in evidence.verdicts.values())
        return ExerciseResult(
            id=exercise.id,
            title=exercise.title,
            status="not_started" if blank else "failed" if causes else "passed",
            score=round(sum(check.score for check in checks), 2) if causes else exercise.points,
            max_score=exercise.points,
            mistakes=list(dict.fromkeys(finding.mistake for finding in findings if finding.mistake)),
            checks=checks,
            findings=findings,
        )

    def _cents(self) -> list[int]:
        """Each check's points in hundredths, adding up to the exercise's."""
        running = list(accumulate((check.weight for check in self.checks), initial=0.0))
        marks = [round(100 * self.exercise.points * weight / running[-1]) for weight in running]
        return [after - before for before, after in zip(marks, marks[1:])]

    def _check(self, check: Check, cents: int, verdict: Verdict | None, causes: list[Cause]) -> CheckResult:
        result = CheckResult(id=check.id, kind=check.kind, status="skipped", score=0.0, max_score=cents / 100)
        result.title = check.title
        if verdict is None:
            return result
        result.message, result.error_ratio = verdict.text[:700], verdict.error_ratio
        if not verdict.problem:
            result.status, result.score = "passed", result.max_score
        elif not check.weight:
            result.status = "advice"
        else:
            cause = next(cause for cause in causes if check.id in cause.explains)
            result.status, result.mistake = "failed", self._listed(cause.mistake)
            # As in a maths exam: a derived check that is right, given the mistake, keeps half its points.
            if check.role and check.id in cause.carried and check.id != cause.shown_by:
                result.score = cents // 2 / 100
        return result

    def _finding(self, cause: Cause, verdict: Verdict) -> Finding:
        failure = verdict.got.failure
        finding = Finding(mistake=self._listed(cause.mistake), what="", check=verdict.check.title)
        finding.evidence, finding.frames = verdict.text[:700], failure.frames[-3:] if failure else []
        finding.call = failure.call[:300] if failure else verdict.expected.values[verdict.observation].call
        finding.explains = [check.id for check in self.checks if check.id in cause.explains]
        finding.picture = wording.picture(verdict, self.exercise.pictures)
        explain = getattr(self.oracle, "explain", lambda *_: None)
        if words := cause.mistake and self.exercise.explain(cause.mistake):
            finding.what, finding.advice = words.what, words.advice
        elif failure and failure.kind == "blank":
            finding.what, finding.evidence, finding.frames = (
                "A FIXME is still blank.",
                "",
                failure.frames[-1:],
            )
            finding.advice = "Replace that `raise` line with your code."
        elif text := not failure and explain(verdict.check.id, Evidence({verdict.check.id: verdict})):
            finding.what, finding.evidence = text, ""
        else:
            raised = failure and failure.kind == "exception"
            finding.what = "Your code raised an exception." if raised else "Your result isn't the expected one."
            finding.advice = wording.advice(verdict)
        return finding


def _how(code: int) -> str:
    names = {-number.value: number.name for number in signal.Signals}
    return f"signal {names[code]}" if code in names else f"exit code {code}"
