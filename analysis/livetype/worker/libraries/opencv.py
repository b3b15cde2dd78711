"""OpenCV."""

from __future__ import annotations

import re
from collections.abc import Sequence

from livetype.worker.rehearsal.identity import Identity
from livetype.worker.rehearsal.policy_arguments import Refused
from livetype.worker.rehearsal.readers import array_recipe
from livetype.worker.rehearsal.support import Support
from livetype.worker.wire import Node
from livetype.worker.words import words

_LOOKS_LIKE_A_PATH = re.compile(r"[/\\]|\.[A-Za-z]\w{1,9}$")


def _check_text(text: str, who: Identity) -> None:
    if _LOOKS_LIKE_A_PATH.search(text) and who.name != "imencode":
        raise Refused("this text may name a file")


def _read(path: str, args: Sequence[Node], keywords: dict[str, Node]) -> Node | None:
    if path != "cv2.imread":
        return None
    flags = (*args[1:], *filter(None, [keywords.get("flags")]))
    flag = (flags[0].parts[-1] if flags[0].op in ("literal", "attr") else None) if flags else 1
    if flag in (0, "IMREAD_GRAYSCALE"):
        return array_recipe("uint8", (None, None))
    is_colour = flag in (1, 256, "IMREAD_COLOR", "IMREAD_COLOR_BGR", "IMREAD_COLOR_RGB")
    return array_recipe("uint8", (None, None, 3)) if is_colour else array_recipe(None, None)


SUPPORT = Support(
    packages=words("cv2"),
    refused=words("""
        cv2.VideoCapture cv2.VideoWriter cv2.FileStorage cv2.CascadeClassifier cv2.dnn cv2.samples cv2.utils
        cv2.ocl cv2.cuda
    """),
    takes_tensors_of="numpy",
    check_text=_check_text,
    reader=_read,
    environment={"OPENCV_FOR_THREADS_NUM": "1"},
)
