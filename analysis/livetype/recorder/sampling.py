"""Turn a frame's events into samples, whichever of Python's two mechanisms reports them."""

from __future__ import annotations

import ast
import sys
from functools import partial
from types import CodeType, FrameType, ModuleType
from typing import Any

from ..worker.compilers import exempt_recorder, is_compiled
from ..worker.readers import Reading
from .classes import module_names, stored_attributes
from .descriptions import Describer
from .faults import Faults
from .journal import Journal, encode
from .layout import RESULT, samples_name
from .origins import reading_of
from .plans import EXIT, MAX_WAITS, Plan, SamplePoint
from .provenance import Provenance
from .schemas import Schemas
from .sources import OwnCode, ParsedSource

# After this many descriptions in a row that are not new, only a new class or an array earns another.
_REPEATS = 3
_MAX_SAMPLES = 16
_OPTIMIZED, _GENERATOR, _ASYNC_GENERATOR = 0x1, 0x20, 0x200
# Before 3.13, reading a frame's variables rewrites the dict that these gave to the program.
_SHARE_LOCALS = frozenset(() if sys.version_info >= (3, 13) else ("locals", "vars", "exec", "eval"))
_MISSING = object()
_EVENTS = ("watch", "entered", "reached", "returned", "sweep")


class Watch:
    """One code object of the project."""

    def __init__(self, code: CodeType, source: ParsedSource, plan: Plan) -> None:
        self.code = code  # Held, so that its id stays its own.
        self.source, self.plan = source, plan
        self.is_function = bool(code.co_flags & _OPTIMIZED)
        suspects = _SHARE_LOCALS.intersection(code.co_names)  # pytest's rewritten asserts name one too.
        self.reads_lines = not (
            self.is_function and suspects and plan.mentions(suspects)
        ) and not is_compiled(code)
        self.result_at = {} if code.co_flags & (_GENERATOR | _ASYNC_GENERATOR) else plan.result_at
        # On 3.12 a frame gives a copy of these, which would keep alive what the program goes on to drop.
        is_copied = self.is_function and sys.version_info[:2] == (3, 12)
        self.copied = (*code.co_varnames, *code.co_cellvars, *code.co_freevars) if is_copied else ()
        self.running: dict[int, SamplePoint] = {}  # By the id of each frame: the statement that it is in.


class Sampler:
    def __init__(self, folder: str) -> None:
        self._journal = Journal(folder)
        self._own = OwnCode(self._journal.root)
        self.faults = Faults(self._journal)
        self._provenance = Provenance(self._journal, self._own)
        schemas = Schemas(self._provenance.spelt, self._journal.keeps_names)
        self._describer = Describer(self._journal, self._own.file_of, self.faults, schemas)
        self.foreign = self._own.foreign
        self._arrays: set[SamplePoint] = set()
        self._is_exempt = exempt_recorder(self, _EVENTS)

    def watch(self, frame: FrameType) -> Watch | None:
        self._is_exempt = self._is_exempt or exempt_recorder(self, _EVENTS)
        source = self._own.source_of(frame)
        plan = source.plan_for(frame.f_code) if source else None
        if source is None or plan is None:
            return None
        self._provenance.note_source(source)
        watch = Watch(frame.f_code, source, plan)
        if watch.is_function and plan.parameters is None:
            self._provenance.note_call(source, plan.scope, frame)
        return watch

    def entered(self, watch: Watch, frame: FrameType) -> bool:
        """Returns whether later calls are of interest."""
        watch.running.pop(id(frame), None)  # A frame that raised may have had this address.
        site = watch.plan.parameters
        if site is None or site.visits_left <= 0:
            return False
        self._provenance.note_call(watch.source, watch.plan.scope, frame)
        self._read(watch, site, site.names, frame)
        return True

    def reached(self, watch: Watch, frame: FrameType, line: int) -> SamplePoint | None:
        """A line is about to run. Returns the site that it starts, if that is still being sampled."""
        key = id(frame)
        last = watch.running.get(key)
        if last and line in last.lines and line not in last.read_at:
            last.waits += 1
            return last if last.waits < MAX_WAITS else None
        if last:
            del watch.running[key]
        if last and line in last.read_at:
            self._read(watch, last, last.names, frame)
        elif (loop := watch.plan.loop_at.get(line)) and loop.waits >= MAX_WAITS:  # At last it has an item.
            self._read(watch, loop, watch.plan.bound_once(loop.names), frame)
        site = watch.plan.binding_at.get(line)
        if site is None or site.visits_left <= 0 or site.waits >= MAX_WAITS:
            return None
        site.waits += 1
        watch.running[key] = site
        return site

    def returned(self, watch: Watch, frame: FrameType, value: object) -> bool:
        """Returns whether later returns from here are of interest."""
        last = watch.running.pop(id(frame), None)
        # A notebook runs each statement of a cell as a module of its own.
        if last and (EXIT in last.read_at or (watch.source.is_cell and not hasattr(last.node, "body"))):
            self._read(watch, last, last.names, frame)
        site = watch.result_at.get(frame.f_lineno)
        if site is None or site.visits_left <= 0:
            return False
        self._sample(watch, site, {RESULT: value}, frame)
        return True

    def sweep(self, watch: Watch, frame: FrameType) -> None:
        """At the end of a frame whose lines went unreported, read what can have come from one place only."""
        for site, names in list(watch.plan.unseen()):
            self._read(watch, site, names, frame)

    def _read(self, watch: Watch, site: SamplePoint, names: list[str], frame: FrameType) -> None:
        if site.visits_left <= 0:
            return
        variables = frame.f_locals
        if watch.is_function or type(variables) is dict:  # A class body may have a mapping of its own.
            bound, plan = {}, watch.plan
            for name in names:
                is_plain = not plan.globals and "." not in name
                value = (
                    variables.get(name, _MISSING) if is_plain else self._look_up(name, variables, plan, frame)
                )
                if value is not _MISSING:
                    bound[name] = value
            self._sample(watch, site, bound, frame, id(variables.get("self")))
        else:
            site.visits_left = 0
        _release(watch, variables)

    def _look_up(self, name: str, variables: Any, plan: Plan, frame: FrameType) -> object:
        name, _, attribute = name.partition(".")
        value = (frame.f_globals if name in plan.globals else variables).get(name, _MISSING)
        if attribute and value is not _MISSING:
            return stored_attributes(value, self._describer.profile(type(value))).get(attribute, _MISSING)
        return value

    def _evaluate(self, variables: Any, frame: FrameType, node: ast.expr) -> object:
        if type(node) is ast.Name:
            return (variables if node.id in variables else frame.f_globals).get(node.id)
        if type(node) is not ast.Attribute:
            return None
        owner = self._evaluate(variables, frame, node.value)
        if issubclass(type(owner), ModuleType):
            return module_names(owner).get(node.attr)
        return stored_attributes(owner, self._describer.profile(type(owner))).get(node.attr)

    def _origin(self, watch: Watch, site: SamplePoint, frame: FrameType) -> Reading | None:
        if site is watch.plan.parameters:
            return None
        variables = frame.f_locals
        found = reading_of(site.node, partial(self._evaluate, variables, frame))
        _release(watch, variables)
        return found

    def _compare_records(self, site: SamplePoint, values: dict[str, Any]) -> None:
        """The dicts that pass one place are siblings, unless they are one dict as it changes."""
        # What a loop or a call gives may well lie where the last one did.
        is_new = hasattr(site.node, "iter") or type(getattr(site.node, "value", None)) is ast.Call
        for name, value in values.items():
            if record := self._describer.sketch(value):
                address, last = site.records.get(name, (0, None))
                if last and (is_new or address != id(value)):
                    self._describer.schemas.note_siblings([last, record], are_listed=False)
                site.records[name] = id(value), record

    def _sample(
        self, watch: Watch, site: SamplePoint, values: dict[str, Any], frame: FrameType, receiver: int = 0
    ) -> None:
        site.visits_left, site.waits = site.visits_left - 1, 0
        classes = tuple(map(id, map(type, values.values())))
        if site.repeats >= _REPEATS and classes in site.classes and site not in self._arrays:
            site.note_repeat()
            return
        site.classes.add(classes)
        self._compare_records(site, values)
        describe, origin = self._describer.describe, partial(self._origin, watch, site, frame)
        found = {name: said for name, value in values.items() if (said := describe(value, origin))}
        text = repr(found)
        if not found or text in site.written:
            site.note_repeat()
            return
        sample = {"file": watch.source.file, **watch.plan.place_of(site)._asdict(), "values": found}
        if watch.source.is_cell and not site.written:
            sample["afresh"] = True
        if elapsed := self._journal.elapsed():
            sample["elapsed"] = elapsed
        site.receiver = site.receiver or receiver
        if receiver != site.receiver:
            sample["other_self"] = True
        site.repeats = 0
        site.written.add(text)
        if "'shape':" in text:
            self._arrays.add(site)
        if len(site.written) >= _MAX_SAMPLES:
            site.visits_left = 0
        self._journal.append(samples_name(watch.source.file), encode(sample))
        self._provenance.note_source(watch.source)


def _release(watch: Watch, variables: Any) -> None:
    for name in watch.copied:
        variables.pop(name, None)
