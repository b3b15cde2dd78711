"""Small pure packages in which other libraries define their functions and classes."""

from __future__ import annotations

from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

SUPPORT = Support(
    packages=words("dateutil jaxtyping optree six typing_extensions"),
    refused=words("""
        typing_extensions.get_type_hints typing_extensions.evaluate_forward_ref six.exec_ six.print_
        six.add_move six.remove_move
    """),
)
