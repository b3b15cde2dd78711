import json
import subprocess
from pathlib import Path


def test_neovim_on_a_line_with_wide_characters(project, programs, documented):
    script = Path(__file__).with_name("neovim.lua")
    setup = documented("neovim/livetype.lua")
    command = [programs / "nvim", "--headless", "-n", "-i", "NONE", "-u", setup, "-l", script]
    seen = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert seen["encoding"] == "utf-8"
    assert seen["underlined"] == 'grid @ np.ones((12, 3), dtype="float32")'
    assert "float32[4, 10]" in seen["message"]
    assert seen["hint"] == ": float32[4, 10]"
    assert "ndarray  # float32[40]" in seen["hover"]
    assert seen["renamed"] == 'named = {"größe 🙂": (row := grid.reshape(-1))}'
    assert "reshape" in seen["offered"]
