import pytest

from livetype.program.program import QUICK_CHARACTERS
from support.wire_client import WireClient

REFRESHING = {
    "textDocument": {"diagnostic": {}},
    "workspace": {"inlayHint": {"refreshSupport": True}, "diagnostics": {"refreshSupport": True}},
}
WAYS_TO_SHOW = {
    "status": {"experimental": {"livetypeStatus": True}},
    "progress": {"window": {"workDoneProgress": True}},
}


def solving(message):
    """Whether the message says that a solve has started or ended. None if it says neither."""
    params = message.get("params") or {}
    if message.get("method") == "$/progress":
        return {"begin": True, "end": False}.get(params["value"]["kind"])
    return params.get("solving")


@pytest.mark.parametrize("way", WAYS_TO_SHOW)
def test_a_long_solve_is_shown_and_ends_with_a_refresh(tmp_path, way):
    (tmp_path / "bulk.py").write_text("# Nothing.\n" * (QUICK_CHARACTERS // 10))
    with WireClient(tmp_path, REFRESHING | WAYS_TO_SHOW[way]) as client:
        library = client.open("library.py", "def show(item):\n    return item\n")
        caller = client.open("caller.py", "from library import show\nshow(1.5)\n")
        client.wait(lambda message: solving(message) is False)
        assert client.hover(library, "item") == "item: float"
        since = len(client.received)
        client.edit(caller, "1.5", "b'a'")
        started = client.wait(solving, since)
        assert way == "status" or started["params"]["value"]["title"] == "Analysing the project"
        ended = client.wait(lambda message: solving(message) is False, since)
        since = client.received.index(ended, since)
        for method in ("workspace/inlayHint/refresh", "workspace/diagnostic/refresh"):
            client.wait(lambda message, method=method: message.get("method") == method, since)
        assert client.hover(library, "item").startswith("item: bytes")
