"""Proxies for the user's functions, and shells for the user's objects. They hold no user code."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any

from livetype.worker.rehearsal.adapter import PROXY_MARK, Adapter, Declined, Step, adapters_for
from livetype.worker.rehearsal.cache import Held, Lease
from livetype.worker.rehearsal.evaluation import Evaluator, Operation, Raised, spread
from livetype.worker.rehearsal.exactness import MADE_UP, OF_THIS_PROCESS, VARIES
from livetype.worker.rehearsal.identity import identify
from livetype.worker.rehearsal.outline import outline
from livetype.worker.rehearsal.policy import Refused
from livetype.worker.rehearsal.policy_arguments import defuse
from livetype.worker.rehearsal.results import describe_arguments
from livetype.worker.rehearsal.scenarios import Scenario
from livetype.worker.rehearsal.steps import tensor_adapter
from livetype.worker.wire import Node, Reply


class CallbackStop(BaseException):
    """A proxy has no answer for these arguments. Not an `Exception`, so that libraries let it through."""

    def __init__(self, name: str, key: str, given: dict[int | str, Any], facts: dict[int | str, Any]) -> None:
        super().__init__(name)
        self.name, self.key = name, key
        self.given, self.facts = given, facts  # Each by position or keyword.

    def reply(self) -> Reply:
        """The fields of a `CallbackNeeded`."""
        return {
            "name": self.name,
            "key": self.key,
            "arguments": [fact for slot, fact in self.facts.items() if isinstance(slot, int)],
            "keywords": [[slot, fact] for slot, fact in self.facts.items() if isinstance(slot, str)],
        }


def _signature(texts: Sequence[str]) -> inspect.Signature:
    parameters = []
    kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
    for text in texts:
        name = text.strip("*=")
        if text.startswith("**"):
            parameters.append(inspect.Parameter(name, inspect.Parameter.VAR_KEYWORD))
        elif text.startswith("*"):
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters += [inspect.Parameter(name, inspect.Parameter.VAR_POSITIONAL)] if name else []
        else:
            has_default = text.endswith("=")
            if not has_default and parameters and parameters[-1].default is None:
                kind = inspect.Parameter.KEYWORD_ONLY
            default = None if has_default else inspect.Parameter.empty
            parameters.append(inspect.Parameter(name, kind, default=default))
    return inspect.Signature(parameters)


def _proxy(evaluator: Evaluator, callback: Node, *, is_method: bool = False) -> Any:
    name, parameters = callback.parts

    def function(*args: Any, **kwargs: Any) -> Any:
        return _respond(evaluator, name, args[is_method:], kwargs)

    function.__module__ = "__main__"  # Wrappers copy this, and the policy then lets them run.
    function.__name__ = function.__qualname__ = name if name.isidentifier() else "function"
    # The last entry keeps AutoGraph from rewriting the proxy.
    signature = _signature(["self", *parameters] if is_method else parameters)
    vars(function).update({PROXY_MARK: True, "__signature__": signature, "autograph_info__": None})
    return function


def _shell_class(name: str, base: type, methods: dict[str, Any], adapters: Sequence[Adapter]) -> type:
    for adapter in adapters:
        adapted = adapter.shell_namespace(base, methods)
        methods = methods if adapted is None else adapted
    body = {**methods, PROXY_MARK: True, "__module__": "__main__"}
    cls: Any = types.new_class(
        name.rpartition(".")[2] or "Shell", (base,), {}, lambda into: into.update(body)
    )
    if inspect.isabstract(cls):
        cls.__abstractmethods__ = frozenset()
    return cls  # type: ignore[no-any-return]


def _respond(evaluator: Evaluator, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """What a proxy does when a library calls it."""
    if not evaluator.running:
        raise Declined("a proxy was called outside a step")
    running = evaluator.running[-1]
    given: dict[int | str, Any] = {**dict(enumerate(args)), **kwargs}  # type: ignore[dict-item]
    key, facts = describe_arguments(
        name, given, evaluator.question, running.node, running.scenario, running.uncertainty
    )
    answer = next((recipe for known, recipe in running.scenario.answers if known == key), None)
    if answer is None:
        running.stop = CallbackStop(name, key, given, facts)
        raise running.stop
    try:
        held = evaluator.evaluate(answer, running.scenario)
    except Raised:
        raise Declined("a proxy's answer cannot be evaluated") from None
    running.answer_uncertainty |= held.uncertainty | MADE_UP
    return held.value


def _callback(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    return Held(_proxy(evaluator, node), VARIES)


def _shell(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    name, construction, fields, methods = node.parts
    base = evaluator.evaluate(construction.parts[0], scenario)
    given, uncertainty = evaluator.arguments(construction, scenario)
    args, kwargs = spread(given)
    args = defuse(identify(base.value), args, kwargs)
    evaluator.policy.check_call(base.value, outline(construction.parts[0]).path, args, kwargs)
    proxies = {method: _proxy(evaluator, each, is_method=True) for method, each in methods}
    values = {}
    for field, each in fields:
        try:
            if each.op != "unknown":
                values[field] = evaluator.argument(each, scenario)
                evaluator.policy.check_given([values[field].value], identify(base.value))
        except (Raised, Refused):
            values.pop(field, None)

    def construct() -> Any:
        cls = _shell_class(name, base.value, proxies, adapters_for(outline(node).packages))
        instance = cls(*args, **kwargs)
        for field, held in values.items():
            try:
                setattr(instance, field, held.value)
            except Exception:  # Library code: a frozen or validating base takes only some fields.
                continue
        return instance

    step = Step("protocol", "shell", construct, (), {})
    inputs = [*given.values(), *values.values(), Held(None, uncertainty | (VARIES if methods else 0))]
    return evaluator.run(node, scenario, step, identify(base.value), None, inputs)


def _argument_of(
    stopped_by: Callable[[Node], CallbackStop], evaluator: Evaluator, node: Node, scenario: Scenario
) -> Held:
    """What the library passed to a proxy, when that is more than a stand-in can say."""
    question, slot = node.parts
    value = stopped_by(question).given[slot]
    adapters = adapters_for(outline(node).packages)
    adapter = tensor_adapter(value, adapters)
    if adapter is not None and adapter.is_dataless:
        raise Declined("a traced tensor cannot leave its trace")
    return Held(value, OF_THIS_PROCESS, (Lease(),))


def operations(stopped_by: Callable[[Node], CallbackStop]) -> dict[str, Operation]:
    """`stopped_by` asks an earlier question again, up to the proxy's call that stopped it."""
    return {
        "callback": _callback,
        "shell": _shell,
        "argument_of": functools.partial(_argument_of, stopped_by),
    }
