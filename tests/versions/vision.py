"""For scripts/test-vision: shapes through torchvision's datasets, transforms and models, and timm's."""

import json
import os
import re
import subprocess

from support.wire_client import COMMAND

PROGRAM = """\
import timm, torch, torchvision
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import datasets, transforms as T
from torchvision.transforms import v2

cifar = datasets.CIFAR10("data", download=True, transform=T.Compose([T.RandomCrop(28), T.ToTensor()]))
for images, _ in DataLoader(cifar, batch_size=8, drop_last=True):  # float32[8, 3, 28, 28]
    logits = torchvision.models.resnet18(num_classes=10)(images)  # float32[8, 10]
digit, _ = datasets.MNIST("data", transform=T.ToTensor())[0]  # float32[1, 28, 28]
cropped = T.Compose([T.Resize(256), T.CenterCrop(224), T.ToTensor()])
picture, _ = datasets.ImageFolder("pictures", cropped)[0]  # float32[3, 224, 224]
loose = T.Compose([T.Resize(256), T.ToTensor()])(Image.open("a.png").convert("RGB"))  # float32[3, ?, ?]
steps = v2.Compose([v2.Resize((64, 48)), v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])
grey = steps(Image.open("a.png").convert("L"))  # float32[1, 64, 48]
net = timm.create_model("resnet10t", pretrained=True, num_classes=7)
scores = net(torch.ones(2, 3, 64, 64))  # float32[2, 7]
"""


def test_shapes(tmp_path):
    (tmp_path / "main.py").write_text(PROGRAM)
    command = [*COMMAND, "types", "main.py", "--format", "json", "--interpreter", os.environ["VISION_PYTHON"]]
    listed = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)
    found = [each["shapes"] for each in listed if each["shapes"] and each["name"] != "_"]
    assert found == [[each] for each in re.findall(r"# (.*)", PROGRAM)]
