import json
import subprocess
from pathlib import Path


def test_emacs_on_a_line_with_wide_characters(project, programs, documented):
    script = Path(__file__).with_name("emacs.el")
    command = [programs / "emacs", "--batch", "-l", documented("emacs/livetype.el"), "-l", script]
    seen = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert seen["underlined"] == 'grid @ np.ones((12, 3), dtype="float32")'
    assert "ndarray  # float32[40]" in seen["hover"] and "```" not in seen["hover"]
    assert "reshape" in seen["offered"]
