import argparse
from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    embed_size: int = 24
    hidden_size: int = 20
    heads: int = 4
    classes: int = 3
    max_length: int = 12
    dropout: float = 0.1


def parse_options():
    parser = argparse.ArgumentParser(description="Train a review classifier")
    parser.add_argument("--data", default="data/reviews.jsonl")
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--learning-rate", type=float, default=3e-3)
    return parser.parse_args()
