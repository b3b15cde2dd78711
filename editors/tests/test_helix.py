import shutil
import subprocess
import time

import pytest


def test_helix_on_a_line_with_wide_characters(project, programs, documented, tmp_path):
    (configuration := tmp_path / ".config/helix").mkdir(parents=True)
    shutil.copy(documented("helix/languages.toml"), configuration)
    (configuration / "config.toml").write_text("editor.lsp.display-inlay-hints = true\n")

    def tmux(*arguments):
        command = [programs / "tmux", "-u", "-S", tmp_path / "tmux", *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    def await_on_screen(text):
        for _ in range(1200):
            if text in (screen := tmux("capture-pane", "-p")):
                return
            time.sleep(0.1)
        pytest.fail(f"{text!r} never came:\n{screen}")

    tmux("new-session", "-d", "-x", "140", "-y", "40", programs / "hx", "wide.py")
    try:
        await_on_screen("● 1")
        tmux("send-keys", "/flat", "Enter", "Space", "k")
        await_on_screen("ndarray  # float32[40]")
        tmux("send-keys", "Escape")
        tmux("send-keys", "]", "d")
        await_on_screen("cannot multiply float32[4, 10]")
        tmux("send-keys", "o", "flat.swapa")
        await_on_screen("swapaxes")
        await_on_screen("grid: float32[4, 10] =")
    finally:
        tmux("kill-server")
