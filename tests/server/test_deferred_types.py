import subprocess
import sys

DESCRIBE = """
import attrs
from lsprotocol import converters, types

converter = converters.get_converter()
change = {"range": {"start": {"line": 1, "character": 2}, "end": {"line": 3, "character": 4}}, "text": "a"}
message = {"textDocument": {"uri": "file:///a.py", "version": 1}, "contentChanges": [change, {"text": "b"}]}
params = converter.structure(message, types.DidChangeTextDocumentParams)
classes = [each for each in types.ALL_TYPES_MAP.values() if isinstance(each, type)]
print(sum(isinstance(vars(each).get("__attrs_attrs__"), tuple) for each in classes))
print(params, converter.unstructure(params) == message, types.Hover("a") == types.Hover("a"))
for each in filter(attrs.has, classes):
    print(each, [(field.name, field.type, field.default) for field in attrs.fields(each)])
"""


def describe(prelude):
    printed = subprocess.check_output([sys.executable, "-c", prelude + DESCRIBE], text=True)
    built, *description = printed.splitlines()
    return int(built), description


def test_deferred_classes_equal_the_ordinary_ones_and_few_are_built():
    built, deferred = describe("from livetype_server.lsp.deferred_types import *; import_lsprotocol()")
    total, ordinary = describe("")
    assert deferred == ordinary
    assert built < 40 and total > 500
