import json

import numpy as np
import torch
import torch.nn.functional as F
from config import Config, parse_options
from corpus import Reviews, Vocabulary, read_reviews
from network import Classifier
from torch.utils.data import DataLoader


def train_epoch(model, loader, optimizer):
    model.train()
    losses = []
    for tokens, mask, stars in loader:
        optimizer.zero_grad()
        loss = F.cross_entropy(model(tokens, mask), stars)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        losses.append(loss.item())
    return np.mean(losses)


@torch.no_grad()
def evaluate(model, loader):
    model.eval()
    hits = []
    for tokens, mask, stars in loader:
        predicted = model(tokens, mask).argmax(dim=1)
        hits.append(predicted == stars)
    return {"accuracy": torch.cat(hits).float().mean().item()}


def main():
    options, config = parse_options(), Config()
    rows = read_reviews(options.data)
    vocabulary = Vocabulary(row["text"] for row in rows)
    cut = len(rows) * 4 // 5
    train_set = Reviews(rows[:cut], vocabulary, config.max_length)
    test_set = Reviews(rows[cut:], vocabulary, config.max_length)
    train_loader = DataLoader(train_set, batch_size=options.batch_size, shuffle=True)
    test_loader = DataLoader(test_set, batch_size=options.batch_size)
    model = Classifier(len(vocabulary), config)
    optimizer = torch.optim.AdamW(model.parameters(), lr=options.learning_rate)
    history = []
    for epoch in range(options.epochs):
        loss = train_epoch(model, train_loader, optimizer)
        metrics = evaluate(model, test_loader)
        print(f"epoch {epoch + 1}: loss {loss:.3f}, accuracy {metrics['accuracy']:.1%}")
        history.append(metrics)
    vectors = model.embed.weight.detach().numpy()
    np.save("vectors.npy", vectors)
    with open("history.json", "w") as file:
        json.dump(history, file)


if __name__ == "__main__":
    main()
