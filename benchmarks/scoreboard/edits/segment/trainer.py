import matplotlib
import torch
import torch.nn.functional as F
import yaml
from tiles import Tiles
from unet import UNet

matplotlib.use("Agg")
import matplotlib.pyplot as plt


def dice_loss(logits, masks, classes):
    wanted = F.one_hot(masks, classes).permute(0, 3, 1, 2).float()
    shares = logits.softmax(dim=1)
    overlap = (shares * wanted).sum(dim=(0, 2, 3))
    return 1 - (2 * overlap / (shares + wanted).sum(dim=(0, 2, 3))).mean()


class Trainer:
    def __init__(self, config):
        self.config = config
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.model = UNet(**config["model"]).to(self.device)
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=config["training"]["rate"])
        self.schedule = torch.optim.lr_scheduler.StepLR(self.optimizer, step_size=5)
        self.tiles = Tiles(config["data"]["root"], config["data"]["size"], augment=True)
        self.loader = torch.utils.data.DataLoader(self.tiles, batch_size=config["data"]["batch_size"])
        self.history = {"loss": [], "accuracy": []}

    def run_epoch(self):
        for step, (images, masks) in enumerate(self.loader):
            images, masks = images.to(self.device), masks.to(self.device)
            logits = self.model(images)
            loss = F.cross_entropy(logits, masks) + dice_loss(logits, masks, self.config["model"]["classes"])
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            self.history["loss"].append(loss.item())
            self.history["accuracy"].append((logits.argmax(1) == masks).float().mean().item())
        self.schedule.step()

    def preview(self, path):
        image, mask = self.tiles[0]
        with torch.no_grad():
            predicted = self.model(image.unsqueeze(0).to(self.device))[0].argmax(0)
        figure, axes = plt.subplots(1, 3)
        axes[0].imshow(image.permute(1, 2, 0).clamp(0, 1))
        axes[1].imshow(predicted.cpu())
        axes[2].plot(self.history["loss"])
        figure.savefig(path)


if __name__ == "__main__":
    with open("config.yaml") as file:
        settings = yaml.safe_load(file)
    trainer = Trainer(settings)
    for epoch in range(settings["training"]["epochs"]):
        trainer.run_epoch()
        print("rate %.4f" % trainer.schedule.get_last_lr()[0])
    trainer.preview("preview.png")
    torch.save(trainer.model.state_dict(), "unet.pt")
