import torch
from models import DPN26, MobileNetV2, ResNet18, SENet18, ShuffleNetV2, densenet_cifar

images = torch.randn(2, 3, 32, 32)
a = DPN26()(images)
b = MobileNetV2()(images)
c = ResNet18()(images)
d = SENet18()(images)
e = ShuffleNetV2(0.5)(images)
f = densenet_cifar()(images)

# The files' own trials are callers too, so their sizes belong to the truth.
from models import densenet, dpn, mobilenetv2, resnet, senet, shufflenetv2  # noqa: E402

for module in (densenet, dpn, mobilenetv2, resnet, senet, shufflenetv2):
    module.test()
