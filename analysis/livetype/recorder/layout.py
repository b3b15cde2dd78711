"""The names and digests of the recording format, which docs/recording.md specifies.

Users keep recordings across releases. A change to any result here needs a new version of the format.
"""

from __future__ import annotations

from hashlib import sha256

FORMAT = 1
HEADER, CLASSES, FAULTS = "run.json", "classes.jsonl", "faults.txt"
PROVENANCE = "provenance.log"
RESULT = "return"  # Stands among a place's names for what it returned.
ANY_NOTEBOOK = "*.ipynb"  # The file of a kernel that was not told which notebook it serves.


def digest(text: str) -> str:
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def samples_name(file: str) -> str:
    """`file` is relative to the project's root, with forward slashes."""
    return digest(file) + ".jsonl"


def outline_name(text_digest: str) -> str:
    return text_digest + ".outline"
