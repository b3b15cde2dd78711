"""Decides whether a failed call is the program's own failure, by making it again on other stand-ins.

It knows no mistake by name. A failure is the program's if it is the same in every trial, and the trials
differ in all that the source leaves unknown.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from livetype.worker import clock
from livetype.worker.rehearsal import failures
from livetype.worker.rehearsal.adapter import Declined, Mistake, Step, echoed
from livetype.worker.rehearsal.evaluation import DISPLAYS, Evaluator, Raised
from livetype.worker.rehearsal.exactness import GUESSED, INVENTED, VARIES
from livetype.worker.rehearsal.identity import covers
from livetype.worker.rehearsal.modules import Missing
from livetype.worker.rehearsal.outline import arguments, outline
from livetype.worker.rehearsal.policy import Refused
from livetype.worker.rehearsal.support import combined, support_for, supports_for
from livetype.worker.rehearsal.tables import MARK
from livetype.worker.rehearsal.trials import Trials, Unproven, Variation
from livetype.worker.rehearsal.tripwires import Tripwire
from livetype.worker.wire import Node, Reply, failure, make

_MAX_SECONDS = 4.0  # Of processor time, for all the trials of one call. Most take a few milliseconds each.
_MAX_NAMED_COLUMNS = 3
_MAX_CAUSES = 8
_ENOUGH_DTYPES = 3  # That must give the very same failure, if none works.
_ENOUGH_TENSOR_DTYPES = 2  # Many operations take only the two usual floats, or the two usual integers.
# A name in a text that a library evaluates may be one of the caller's variables.
_NOT_THE_PROGRAMS = (Refused, Declined, Missing, OSError, ImportError, MemoryError, RecursionError, NameError)
# Hardware that the worker may lack, precisions that a processor may lack, and the data-less twins.
_OF_THE_WORKER = re.compile(
    r"cuda|\b(gpu|mps|xpu|tpu|half|meta)\b|float16|fake ?tensor|hollow|symbolic|\bsym(int|float)", re.I
)
_NUMBER = re.compile(r"(\d+)")
_WORD = re.compile(r"[a-z-]+")
_ADDRESS = re.compile(r" at 0x\w+")
_MADE_UP_TEXT = re.compile(rf"'(?:{MARK}(?:_too)? |202\d-01-0)[^']*'")
_SOME_TEXT = "'\N{HORIZONTAL ELLIPSIS}'"
_STAND_INS = frozenset({"tensor", "table", "size", "many", "tripwire"})
_DIRECT = _STAND_INS | {"tuple", "list", "slice", "attr"}


def judge(step: Node, evaluator: Evaluator, *, trusts_tables: bool) -> Reply:
    """A failure with a `mistake` if the step cannot work, or else one that says why that is not shown."""
    try:
        return _Judge(Trials(step, trusts_tables=trusts_tables), evaluator).verdict()
    except Unproven as doubt:
        return failure("raised", str(doubt))


class _Judge:
    def __init__(self, trials: Trials, evaluator: Evaluator) -> None:
        self._trials, self._evaluator = trials, evaluator
        self._deadline = clock.time_in_calls() + _MAX_SECONDS

    def verdict(self) -> Reply:
        trials = self._trials
        first = next(self._outcomes([Variation()]), (None, None))[1]
        if first is None or first.step is None:
            raise Unproven("it does not fail")
        self._check_the_failure(first, first.step)
        words = _words(first)
        varying: set[str] = set()  # Words for what the made-up data is like, such as `binary`.
        for trial, other in self._outcomes(trials.of_data()):
            one, two = (_without_cells(each, trial).split() for each in (words, _words(other)))
            pairs = [pair for pair in zip_longest(one, two, fillvalue="") if pair[0] != pair[1]]
            is_alike = len(pairs) == 1 and _may_vary(*pairs[0]) and other and other.site == first.site
            if pairs and not is_alike:
                raise _differs(trial, other)
            varying.update(each for each, _ in pairs)
        for trial, other in self._outcomes(trials.of_columns()):
            if other is None or (_words(other) != words and (trial.without or "") not in _words(other)):
                raise _differs(trial, other)
        messages = [_shown(each) for each in (first, *self._with_other_sizes(first, varying))]
        if len(set(messages)) > 1 and trials.has_several_unknown_sizes and not _is_about_rank(first):
            raise Unproven("its unknown sizes may each need another number")
        self._check_that_an_argument_is_at_fault(words)
        said = failures.common_words([_without_words(each, varying) for each in messages]) or messages[0]
        found = failure("raised", said)
        found["mistake"] = failures.kind_of_mistake(first) or "refused-call"
        found["settings"] = sorted(support_for(first.step.package).settings)
        return found if self._holds_for_any_dtype(words) else self._resting_on_columns(found, words)

    def _with_other_sizes(self, first: Raised, varying: set[str]) -> Iterator[Raised]:
        """Too few items may be refused for that, before the library gets as far as the failure."""
        told = [int(each) for each in _NUMBER.findall(_words(first))]
        lengths = [] if told or isinstance(first.error, TypeError) else self._lengths()
        for trial, other in self._outcomes(self._trials.of_sizes(told, lengths)):
            one, two = (_NUMBER.sub("", _words(each)).split() for each in (first, other))
            if other is not None and all(a == b or a in varying for a, b in zip_longest(one, two)):
                yield from [other] if one == two else ()
            elif other is None or not trial.is_tiny or 2 in outline(self._trials.step).numbers:
                raise _differs(trial, other)

    def _lengths(self) -> list[int]:
        """Of the operands. An unknown size may have to match one, though the message names no number."""
        found: list[int] = []
        waiting = [*self._trials.step.inputs()] if outline(self._trials.step).sizes else []
        for each in waiting:
            if each.op in DISPLAYS:
                waiting += each.inputs()
                found.append(len([*each.inputs()]) // (1 + (each.op == "dict")))
            elif each.op == "attr" and each is self._trials.step.parts[0]:
                waiting += each.inputs()
            elif each.op == "tensor":
                found += [size for size in each.parts[2] or () if type(size) is int]
            elif outline(each).packages and not outline(each).path:
                value = self._evaluator.evaluate(*self._trials.made(Variation(), each)).value
                shape = getattr(value, "shape", (len(value),) if type(value) in (list, tuple) else ())
                found += [size for size in shape if type(size) is int] if isinstance(shape, tuple) else []
        return list(dict.fromkeys(found))

    def _holds_for_any_dtype(self, words: str) -> bool:
        """Likewise for a dtype that is of no use to it at all."""
        alike = count = 0
        for _, other in self._outcomes(self._trials.of_types(trusts_sample=False)):
            if other is None:
                return False
            alike, count = alike + (_words(other) == words), count + 1
        return alike >= min(count, _ENOUGH_DTYPES if self._trials.has_tables else _ENOUGH_TENSOR_DTYPES)

    def _resting_on_columns(self, found: Reply, words: str) -> Reply:
        """It goes otherwise with other dtypes. It is the program's failure if those that are sure decide."""
        trials, is_same = self._trials, True
        if not trials.has_sure_columns:
            raise Unproven("it rests on a dtype that is not sure")
        for trial, other in self._outcomes(trials.of_types(trusts_sample=True)):
            is_same &= _words(other) == words
            if other is None:
                raise _differs(trial, other)
        blamed = [
            label
            for label, changes in trials.of_each_column()
            if any(each is None for _, each in self._outcomes(changes))
        ]
        if not blamed and not is_same and _SOME_TEXT not in words:
            raise Unproven("no column that is sure is to blame")
        named = blamed or (trials.wordy_columns if _SOME_TEXT in found["message"] else [])
        kinds = [f"{label!r} holds {trials.kind_of(label)}" for label in named if isinstance(label, str)]
        if 0 < len(kinds) <= _MAX_NAMED_COLUMNS:
            found["message"] = f"{found['message'].rstrip('.')} ({', '.join(kinds)})"
        return {**found, "samples": trials.files}

    def _outcomes(
        self, trials: Iterable[Variation], step: Node | None = None
    ) -> Iterator[tuple[Variation, Raised | None]]:
        """None for a trial that works. One in which the program would not get as far is left out."""
        for trial in trials:
            if clock.time_in_calls() > self._deadline:
                raise Unproven("the trials take too long")
            node, scenario = self._trials.made(trial, step)
            Tripwire.was_touched = False
            self._evaluator.question = node
            try:
                self._evaluator.evaluate_afresh(node, scenario)
            except Raised as raised:
                if Tripwire.was_touched:
                    raise Unproven("the library looks at a value that could be anything") from None
                if raised.node.op in _STAND_INS or (raised.node is node and _is_the_workers(raised)):
                    raise _differs(trial, raised) from None
                yield from [(trial, raised)] if raised.node is node else ()
            else:
                yield trial, None

    def _check_the_failure(self, raised: Raised, step: Step) -> None:
        shape, uncertainty = outline(raised.node), raised.uncertainty
        if not step.is_as_written or any(map(_OF_THE_WORKER.search, shape.strings)):
            raise Unproven("the worker cannot make the call as it is written")
        is_of_this_process = (
            uncertainty & INVENTED and not uncertainty & VARIES and not support_for(step.package).drifts
        )
        if uncertainty & GUESSED or is_of_this_process:
            raise Unproven("no trial can vary one of its operands")
        if covers(combined().refused, raised.module):
            raise Unproven("it comes from a part of the library that the worker never sets up")
        if MARK in _words(raised).lower():
            raise Unproven("it speaks of made-up data")
        libraries = [each for each in supports_for(shape.packages | {step.package}) if each.packages]
        are_options = isinstance(step.function, type) and not any(
            outline(each).packages for _, each in arguments(raised.node)
        )
        if not libraries or not all(
            each.judges or (each.judges_options and are_options) for each in libraries
        ):
            raise Unproven("its library has state that no recipe records")
        if step.op == "attr" and not hasattr(type(step.receiver), step.name):
            # Only an estimator's own methods give it results.
            if not (support_for(step.package).names_its_results and step.name.endswith("_")):
                raise Unproven("another package may add the attribute")
        elif isinstance(raised.error, LookupError) and not self._can_hold_any_key(raised.node):
            raise Unproven("the real data may have the key")

    def _can_hold_any_key(self, node: Node) -> bool:
        """A trial can put a key in a stand-in, but not in what a library has made of one."""
        if self._trials.may_have_nested_labels:
            return False
        waiting = [*node.inputs()]
        if all(outline(each).path or not outline(each).packages for each in waiting):
            return False  # It looks in one of the library's registries, which the program may add to.
        for each in waiting:
            if each.op in _DIRECT:
                waiting += each.inputs()
            elif self._evaluator.evaluate(*self._trials.made(Variation(), each)).uncertainty & INVENTED:
                return False
        return True

    def _check_that_an_argument_is_at_fault(self, words: str) -> None:
        """For a library whose objects change unrecorded. Other packages add to the names that it takes."""
        step = self._trials.step
        if not any(each.drifts for each in supports_for(outline(step).packages)):
            return
        if step.op == "call" and not any(repr(each) in words for each in outline(step).strings):
            callee, given, named = step.parts
            fewer = [tuple(pair for pair in named if pair is not left) for left in named]
            for other in (
                *(make("call", callee, given, each) for each in fewer),
                *self._trials.with_plain_arrays(),
            ):
                if any(each is None for _, each in self._outcomes([Variation()], other)):
                    return
        raise Unproven("it may rest on the library's state")


def _may_vary(one: str, two: str) -> bool:
    """A word for the made-up data, or an object that is shown with an option which the worker has lowered."""
    is_an_option = "=" in one and _NUMBER.sub("", one) == _NUMBER.sub("", two)
    return is_an_option or all(map(_WORD.fullmatch, (one, two)))


def _is_about_rank(raised: Raised) -> bool:
    """Or about anything else that a message tells along with sizes, and that is no comparison of them."""
    return failures.is_about_rank(raised) or isinstance(raised.error, TypeError)


def _differs(trial: Variation, outcome: Raised | None) -> Unproven:
    changes = {name: each for name, each in trial._asdict().items() if each != getattr(Variation(), name)}
    return Unproven(f"with {changes}: {_shown(outcome) if outcome else 'it works'}")


def _without_cells(words: str, trial: Variation) -> str:
    for constant in echoed(trial.filler):
        words = words.replace(repr(constant), _SOME_TEXT) if isinstance(constant, str) else words
    return words


def _without_words(message: str, left_out: set[str]) -> str:
    return " ".join("\N{HORIZONTAL ELLIPSIS}" if each in left_out else each for each in message.split(" "))


def _plain(text: str) -> str:
    return _MADE_UP_TEXT.sub(_SOME_TEXT, _ADDRESS.sub("", text))


def _words(raised: Raised | None) -> str:
    """What is compared. Empty for a trial that works."""
    return "" if raised is None else f"{type(raised.error).__name__}: {_plain(str(raised.error))}"


def _shown(raised: Raised) -> str:
    line = _plain(failures.first_line(raised.error))
    is_bare = isinstance(raised.error, KeyError) and line[:1] in "('" and "not " not in line
    line = line[1:-1] if line[:1] == line[-1:] == '"' else line
    return f"no key {line}" if is_bare else line or type(raised.error).__name__


def _is_the_workers(raised: Raised) -> bool:
    """Whether it comes of a guard, of the worker's own code, or of the machine that it runs on."""
    error: BaseException | None = raised.error
    for _ in range(_MAX_CAUSES):
        if error is None or isinstance(error, Mistake):
            break
        if isinstance(error, _NOT_THE_PROGRAMS) or _OF_THE_WORKER.search(str(error)):
            return True
        error = error.__cause__ or error.__context__
    return raised.is_from_the_worker
