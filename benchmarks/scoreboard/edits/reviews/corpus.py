import json
from collections import Counter

import torch
from torch.utils.data import Dataset

PAD, UNKNOWN = 0, 1


def read_reviews(path):
    with open(path) as file:
        return [json.loads(line) for line in file]


class Vocabulary:
    def __init__(self, texts, limit=100):
        counts = Counter()
        for text in texts:
            counts.update(text.lower().split())
        self.index = {"<pad>": PAD, "<unk>": UNKNOWN}
        for word, _ in counts.most_common(limit):
            self.index[word] = len(self.index)

    def __len__(self):
        return len(self.index)

    def encode(self, text):
        ids = [self.index.get(word, UNKNOWN) for word in text.lower().split()]
        return ids


class Reviews(Dataset):
    def __init__(self, rows, vocabulary, max_length):
        self.rows = rows
        self.vocabulary = vocabulary
        self.max_length = max_length

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, position):
        row = self.rows[position]
        ids = self.vocabulary.encode(row["text"])[: self.max_length]
        tokens = torch.zeros(self.max_length, dtype=torch.long)
        tokens[: len(ids)] = torch.tensor(ids)
        return tokens, tokens != PAD, torch.tensor(int(row["stars"]))
