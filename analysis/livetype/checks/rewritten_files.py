"""Whether the program may read another file than the one that is on the disk now."""

from __future__ import annotations

import re
from pathlib import PurePath

import gast

from livetype.checks.evidence import Evidence, files_naming, imported_name, nodes_of, sites, sources_with
from livetype.project.sources import source_of
from livetype.syntax.nodes import walk
from livetype.types.declarations import last_name
from livetype.values import paths

_WRITER = re.compile(
    r"(to|write|sink)_(csv|parquet|feather|ipc|excel|(nd)?json|table|text|bytes)|savetxt|urlretrieve|copyfile"
    r"|extract(all)?|download_file|(sym|hard)link_to|ExcelWriter|ParquetWriter"
)
_WRITES_ITS_RECEIVER = ("write_text", "write_bytes", "open", "symlink_to", "hardlink_to")
_COPIERS = frozenset({
    "shutil.copy", "shutil.copy2", "shutil.move", "shutil.copytree", "shutil.unpack_archive", "os.replace",
    "os.rename", "os.renames", "os.link", "os.symlink",
})  # fmt: skip
# Frames and strings have methods of these names too, so the file must be named.
_PATH_MOVERS = ("replace", "rename", "copy", "move")
_RUNNERS = ("subprocess.", "os.system", "os.popen")


def may_differ(evidence: Evidence, file: PurePath) -> bool:
    return _may_be_written(evidence, file) or _is_imported_after_a_move(evidence)


def _is_imported_after_a_move(evidence: Evidence) -> bool:
    """By a file that changes the working folder. A change that the reader's own module makes is followed."""
    names = {source_of(each).path.stem for each in sites(evidence.candidate)}
    movers = (each for each in files_naming(evidence.program, "chdir") if "chdir" in each.uses.calls)
    imports = (each for facts in movers for each in facts.imports)
    return any(not names.isdisjoint((each.name, *each.module.split("."))) for each in imports)


def _may_be_written(evidence: Evidence, file: PurePath) -> bool:
    """By code that names the file, or a variable that does."""
    stem = file.name.partition(".")[0]
    variables = [
        target.id
        for node in nodes_of(sources_with(evidence, stem))
        if isinstance(node, gast.Assign) and not _is_a_read(node.value) and _has_text(node.value, file.name)
        for target in node.targets
        if isinstance(target, gast.Name) and target.id.isupper()
    ]
    nodes = nodes_of(sources_with(evidence, stem, *variables))
    return any(_may_write(evidence, each, file) for each in nodes if isinstance(each, gast.Call))


def _is_a_read(node: gast.expr) -> bool:
    return isinstance(node, gast.Call) and last_name(node).startswith(("read_", "scan_"))


def _has_text(node: gast.AST, part: str) -> bool:
    return any(isinstance(each, gast.Constant) and part in str(each.value) for each in walk(node))


def _may_write(evidence: Evidence, call: gast.Call, file: PurePath) -> bool:
    name, dotted = last_name(call), imported_name(call.func)
    given = [*call.args, *(each.value for each in call.keywords if each.arg != "index")]
    if dotted.startswith(_RUNNERS):
        return _has_text(call, file.name)
    if dotted in _COPIERS:
        names = _file_names(evidence, given[1:2])  # With none, it may be the file's folder.
        return not names or file.name in names
    if name in _PATH_MOVERS and len(given) == 1:
        return file.name in _file_names(evidence, given)
    modes = (each.value for each in given if isinstance(each, gast.Constant) and isinstance(each.value, str))
    if name == "open":
        if not any(re.fullmatch(r"[wax][bt+]*|r[bt]?\+[bt]?", each) for each in modes):
            return False
    elif not _WRITER.fullmatch(name) or (name == "extract" and not _has_text(call, file.name)):
        return False
    if name in _WRITES_ITS_RECEIVER and isinstance(call.func, gast.Attribute):
        given = [call.func.value, *given]
    names = _file_names(evidence, given)
    return file.name in names if names else bool(given) or name == "extractall"


def _file_names(evidence: Evidence, given: list[gast.expr]) -> list[str]:
    """Of those expressions that are plainly the paths of files."""
    names = []
    for each in given:
        is_here = source_of(each) is source_of(evidence.node)
        spelt = paths.spelling(evidence.value_of(each)) if is_here else None
        texts = (
            [spelt.text]
            if spelt
            else [getattr(each, "value", ""), getattr(getattr(each, "right", None), "value", "")]
        )
        names += [PurePath(text).name for text in texts if isinstance(text, str) and PurePath(text).suffix]
    return names
