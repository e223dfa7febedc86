"""One attempt's way through the gates and on to its delivery, in step with the other workers'."""

from contextlib import ExitStack, suppress

from msgspec.structs import replace

from treadle.attempt import perform
from treadle.backlog.sync import sync
from treadle.backlog.typos import is_typo_of
from treadle.decide import Step, after_gates, decide
from treadle.delivery.kinds import Delivery
from treadle.delivery.queue import landing_lock
from treadle.engine.begin import OrderMaker
from treadle.engine.splits import why_unwanted
from treadle.errors import TreadleError
from treadle.gates import remembered
from treadle.gates.verifiers_word import with_verifiers_word
from treadle.ledger.facts import Fact
from treadle.model.attempt import Order, Outcome, Verdict, Work
from treadle.model.task import History, Task
from treadle.workspace.slot import Slot


class Landing:
    def __init__(self, delivery: Delivery, slot: Slot, turn: ExitStack) -> None:
        """Get ready to land one attempt. `turn` keeps this attempt's place in the train, once it has one."""
        self._delivery, self._context = delivery, delivery.context
        self._slot = slot
        self._turn = turn
        self._in_the_train = False

    def judge(self, order: Order, work: Work) -> Outcome:
        """Put the work through the gates.

        Work that lands as soon as it passes is checked just once, on what the tip is about to be.
        """
        changed = order.edits and work.snapshot and work.snapshot.changed
        gave_up = work.result is not None and work.result.status != "pass"
        waits = order.awaits_verifier or order.loop.reviewer or order.loop.level == 1
        direct = self._delivery.train and changed and not (gave_up or waits)
        gates = (lambda: self._join_the_train(order, work)) if direct else None
        return perform.judge(order, work, self._slot, self._delivery.halt, gates)

    def after_verifier(self, order: Order, outcome: Outcome, history: History) -> Step:
        """Let the verifier's word complete the gates' verdict on the work, and say what follows from that."""
        attempts = self._context.ledger.attempts
        worked, _, _ = self._judged_work(order, history)
        verdict = attempts[worked.id].verdict
        assert verdict and outcome.verdict
        verdict = with_verifiers_word(self._context.repo, worked, verdict, approved=False)
        with self._context.ledger.transaction():
            attempts.save_verdict(order.id, outcome.verdict)
            attempts.save_verdict(worked.id, verdict, to_land_later=True)
        return after_gates(history, worked, verdict)

    def land(self, order: Order, outcome: Outcome, step: Step) -> Step:
        """Deliver the work. Returns `step` if the work has landed, and else the step that follows."""
        work, verdict = outcome.work, outcome.verdict
        if order.role != "worker":
            order, work, verdict = self._judged_work(order, step.history)
        task, why = self._as_it_stands(order)
        if why := why or self._delivery.tracker.withdrawn(order):
            return Step("pause", replace(step.history, phase="work"), detail=why)
        if _is_reworded(task, order.task):
            why = "the task was reworded during the attempt, so its work is to be held against the new words"
        elif self._context.ledger.journal.times_told(task.id) > order.told and step.history.approved != order.id:
            why = "the person in charge has said more since that attempt began, so its work is to be held against that"
        if why:
            return Step("pause", replace(step.history, phase="work", feedback=why), detail=why)
        approval = "" if step.history.approved == order.id else None
        if replace(order, task=task).verdict_inputs != order.verdict_inputs or task.prove != order.task.prove:
            attempt = self._context.ledger.attempts[order.id]
            renewed = OrderMaker(self._context, here=order.here).renewed(attempt, task, order.target)
            order, verdict = replace(renewed, reviewed=order.reviewed, verification=order.verification), None
        if approval is not None:
            verdict = None
        elif self._delivery.train and not self._in_the_train:
            verdict = self._join_the_train(order, work, verdict)
        if not verdict or verdict.kind == "pass":
            with landing_lock(self._context) as queue:
                verdict = self._delivery.land(queue, order, work, verdict, self._slot, approval)
        if verdict.kind == "pass":
            return step
        self._context.ledger.attempts.save_verdict(order.id, verdict)
        return decide(step.history, order, Outcome(work, verdict))

    def _as_it_stands(self, order: Order) -> tuple[Task, str]:
        """The task as its file has it now, and why its work is no longer wanted, if it is not."""
        context, task = self._context, order.task
        if not (context.source.owns(task.file) or task.part_of):
            return task, ""
        with suppress(TreadleError):  # a file that is broken for a moment changes nothing
            for warning in sync(context, to_run=True):
                context.ledger.journal.add("warning", warning)
        if context.ledger.listing.is_gone(task.id) or task.id in (
            context.ledger.facts.get(Fact.CALLED_OFF, list[str]) or ()
        ):
            return (
                task,
                f"{task.file} no longer asks for it, so its work does not land. That is kept on {order.kept_ref}",
            )
        record = context.ledger.tasks[task.id]
        return record.task, why_unwanted(context, record)

    def _judged_work(self, review: Order, history: History) -> tuple[Order, Work, Verdict | None]:
        """The worker's attempt under today's contract, with its verdict if that still holds."""
        worked = self._context.ledger.attempts.get(history.work)
        assert worked and worked.work
        order = OrderMaker(self._context, here=review.here).renewed(worked, review.task, review.target)
        order = replace(order, verification=history.verification)
        if review.role == "reviewer":
            order = replace(order, reviewed=worked.verdict.doubts if worked.verdict else ())
        verdict = worked.verdict if worked.order.verdict_inputs == order.verdict_inputs else None
        is_stale = verdict and not order.loop.executor and not remembered.still_holds(self._context.pool, verdict.tree)
        return order, worked.work, None if is_stale else verdict

    def _join_the_train(self, order: Order, work: Work, known: Verdict | None = None) -> Verdict:
        train, self._in_the_train = self._delivery.train, True
        assert train
        return self._turn.enter_context(train.at_the_front(order, work, self._slot, self._delivery.halt, known))


def _is_reworded(now: Task, was: Task) -> bool:
    return not is_typo_of(now.title, was.title) or now.body.split() != was.body.split()
