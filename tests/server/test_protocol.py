"""Each feature, through pytest-lsp's client, which also checks replies against its capabilities."""

import sys

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

from support.wire_client import place

pytestmark = pytest.mark.asyncio(loop_scope="module")

SHAPES = '''\
class Circle:
    """A round shape."""

    def __init__(self, radius: float, filled=False):
        self.radius = radius

    def area(self):
        return 3.14 * self.radius**2
'''
MAIN = """\
import numpy as np
from shapes import Circle

grid = np.zeros((4, 10), dtype="float32")
label = "größe 🙂"; flat = grid.reshape(-1)
circle = Circle(2.0, filled=True)
print(circle.area(), flat)
wrong = grid @ np.ones((12, 3), dtype="float32")
"""


def new_client():
    """It claims that it can refresh, and a library may finish loading at any moment."""
    made = pytest_lsp.make_test_lsp_client()
    for method in (types.WORKSPACE_INLAY_HINT_REFRESH, types.WORKSPACE_SEMANTIC_TOKENS_REFRESH):
        made.feature(method)(lambda params: None)
    return made


@pytest_lsp.fixture(
    scope="module",
    loop_scope="module",
    params=["visual-studio-code", "neovim"],
    config=ClientServerConfig(
        server_command=[sys.executable, "-m", "livetype_server", "server"], client_factory=new_client
    ),
)
async def client(lsp_client: LanguageClient, request):
    root = request.getfixturevalue("tmp_path_factory").mktemp("protocol")
    (root / "shapes.py").write_text(SHAPES)
    capabilities = client_capabilities(request.param)
    capabilities.text_document.diagnostic = types.DiagnosticClientCapabilities()
    greeting = await lsp_client.initialize_session(
        types.InitializeParams(capabilities, root_uri=root.as_uri())
    )
    lsp_client.encoding = greeting.capabilities.position_encoding
    lsp_client.root = root
    lsp_client.main = await opened(lsp_client, "main.py", MAIN)
    yield
    assert [each.message for each in lsp_client.messages if "Landlock" not in each.message] == []
    await lsp_client.shutdown_session()


async def opened(client, name, text):
    """Open a document, and wait until it has settled."""
    document = types.TextDocumentIdentifier((client.root / name).as_uri())
    item = types.TextDocumentItem(document.uri, "python", 1, text)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await client.text_document_diagnostic_async(types.DocumentDiagnosticParams(document))
    return document


def at(client, marker, text=MAIN):
    return types.Position(**place(text, marker, client.encoding))


def span(client, before, word, text=MAIN):
    return types.Range(at(client, f"{before}|{word}", text), at(client, f"{before}{word}|", text))


async def test_hover_gives_the_class_and_shape_after_wide_characters(client):
    hover = await client.text_document_hover_async(types.HoverParams(client.main, at(client, "; |flat")))
    assert hover.contents.value.split("\n")[1].endswith("ndarray  # float32[40]")
    assert hover.range == span(client, "; ", "flat")


async def test_completion_lists_members_and_resolves_their_documentation(client):
    found = await client.text_document_completion_async(
        types.CompletionParams(client.main, at(client, "grid.|re"))
    )
    items = {item.label: item for item in found.items}
    assert items["reshape"].kind == types.CompletionItemKind.Method
    assert "append" not in items
    resolved = await client.completion_item_resolve_async(items["reshape"])
    assert "shape" in resolved.documentation.value


async def test_signature_help_marks_the_keyword_being_passed(client):
    params = types.SignatureHelpParams(client.main, at(client, "filled=|True"))
    found = await client.text_document_signature_help_async(params)
    signature = found.signatures[found.active_signature]
    start, end = signature.parameters[found.active_parameter].label
    assert signature.label[start:end].startswith("filled")


async def test_definitions_lead_into_a_closed_file(client):
    shapes = (client.root / "shapes.py").as_uri()
    method = await client.text_document_definition_async(
        types.DefinitionParams(client.main, at(client, "area"))
    )
    assert list(method) == [types.Location(shapes, span(client, "def ", "area", SHAPES))]
    params = types.TypeDefinitionParams(client.main, at(client, "circle.area"))
    assert list(await client.text_document_type_definition_async(params)) == [
        types.Location(shapes, span(client, "class ", "Circle", SHAPES))
    ]


async def test_inlay_hints_give_shapes_within_the_range(client):
    line = types.Range(at(client, "label"), at(client, "reshape(-1)|"))
    hints = await client.text_document_inlay_hint_async(types.InlayHintParams(client.main, line))
    assert [(hint.position, hint.label) for hint in hints] == [(at(client, "; flat|"), ": float32[40]")]


async def test_a_shape_error_names_both_operands(client):
    report = await client.text_document_diagnostic_async(types.DocumentDiagnosticParams(client.main))
    (error,) = report.items
    assert (error.code, error.source, error.range.start.line) == ("shape-mismatch", "livetype", 7)
    assert "[4, 10]" in error.message and "[12, 3]" in error.message


async def test_symbols_of_a_document_and_of_the_workspace(client):
    outline = await client.text_document_document_symbol_async(types.DocumentSymbolParams(client.main))
    assert [symbol.name for symbol in outline] == ["grid", "label", "flat", "circle", "wrong"]
    found = await client.workspace_symbol_async(types.WorkspaceSymbolParams("area"))
    assert [(symbol.name, symbol.container_name) for symbol in found] == [("area", "Circle")]


async def test_references_and_highlights(client):
    params = types.ReferenceParams(types.ReferenceContext(True), client.main, at(client, "area"))
    places = await client.text_document_references_async(params)
    assert sorted(place.uri.rsplit("/")[-1] for place in places) == ["main.py", "shapes.py"]
    params = types.DocumentHighlightParams(client.main, at(client, "flat"))
    kinds = types.DocumentHighlightKind
    assert [
        (each.range, each.kind) for each in await client.text_document_document_highlight_async(params)
    ] == [
        (span(client, "; ", "flat"), kinds.Write),
        (span(client, ", ", "flat"), kinds.Read),
    ]


async def test_rename_edits_every_file_or_is_refused_with_a_reason(client):
    edit = await client.text_document_rename_async(
        types.RenameParams(client.main, at(client, "area"), "size")
    )
    changes = edit.changes or {each.text_document.uri: each.edits for each in edit.document_changes}
    assert {uri.rsplit("/")[-1]: list(edits) for uri, edits in changes.items()} == {
        "main.py": [types.TextEdit(span(client, ".", "area"), "size")],
        "shapes.py": [types.TextEdit(span(client, "def ", "area", SHAPES), "size")],
    }
    with pytest.raises(JsonRpcException, match="zeros") as refusal:
        await client.text_document_prepare_rename_async(
            types.PrepareRenameParams(client.main, at(client, "zeros"))
        )
    assert refusal.value.code == types.LSPErrorCodes.RequestFailed


async def test_a_quick_fix_adds_the_import(client):
    text = "ones = np.ones(3)\n"
    document = await opened(client, "unimported.py", text)
    params = types.CodeActionParams(document, span(client, "= ", "np", text), types.CodeActionContext([]))
    actions = await client.text_document_code_action_async(params)
    (edit,) = actions[0].edit.changes[document.uri]
    assert edit.new_text.startswith("import numpy as np\n")
    assert edit.range.start == types.Position(0, 0)
