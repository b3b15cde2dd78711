"""Gymnasium, less its windows, recordings and subprocesses."""

from __future__ import annotations

from typing import Any

from livetype.worker.rehearsal.adapter import Proceed, Step
from livetype.worker.rehearsal.policy_arguments import Refused
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words


def _gymnasium(step: Step, proceed: Proceed) -> Any:
    """An episode is random, and where it stands changes no class or shape."""
    if step.op != "call":
        return proceed(step)
    if step.name in ("make", "make_vec"):
        name = (*step.args, step.kwargs.get("id"))[0]
        if (
            not isinstance(name, str)
            or ":" in name
            or "async" in (*step.args, *map(str, step.kwargs.values()))
        ):
            raise Refused("this environment may import a module, or start processes")
        step.kwargs.pop("render_mode", None)
    elif step.name in ("render", "register"):
        raise Refused(f"{step.name} is not rehearsed")
    elif step.name in ("reset", "step", "sample", "close"):
        step.invented, step.changes_receiver = True, False
        if step.name == "step":
            step.receiver.reset(seed=step.seed)
    return proceed(step)


SUPPORT = Support(
    packages=words("gymnasium"),
    refused=words("""
        gymnasium.utils.play gymnasium.utils.save_video gymnasium.wrappers.rendering
        gymnasium.wrappers.vector.rendering gymnasium.vector.async_vector_env
        gymnasium.envs.registration.register_envs
    """),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    rule=_gymnasium,
    environment={"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"},
)
