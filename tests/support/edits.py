"""Apply a server's edits to files, as an editor would."""

from pathlib import Path

from pygls.uris import to_fs_path

from livetype.text.buffer import Buffer

# An editor that takes versioned edits, and can ask the user to confirm some.
CONFIRMING = {"workspace": {"workspaceEdit": {"documentChanges": True, "changeAnnotationSupport": {}}}}


def with_edits(text, edits):
    buffer = Buffer(text)
    spans = [[buffer.offset(**_place(edit["range"][end])) for end in ("start", "end")] for edit in edits]
    for (start, end), edit in sorted(zip(spans, edits, strict=True), key=lambda pair: pair[0])[::-1]:
        buffer.replace(start, end, edit["newText"])
    return buffer.text


def texts_after(workspace_edit, unsaved=()):
    """The new text of each file, by path."""
    changes = workspace_edit.get("changes") or {
        each["textDocument"]["uri"]: each["edits"] for each in workspace_edit["documentChanges"]
    }
    texts = {}
    for uri, edits in changes.items():
        path = Path(to_fs_path(uri))
        texts[path] = with_edits(unsaved[uri] if uri in unsaved else path.read_bytes().decode(), edits)
    return texts


def _place(position):
    return {"line": position["line"], "column": position["character"]}
