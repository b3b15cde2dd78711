import json
import random
from pathlib import Path

rng = random.Random(1)
words = "good bad slow fast cheap broken lovely awful works fails battery screen the a very not".split()
Path("data").mkdir(exist_ok=True)
with open("data/reviews.jsonl", "w") as file:
    for number in range(50):
        text = " ".join(rng.choices(words, k=rng.randint(4, 11)))
        print(json.dumps({"id": number, "text": text, "stars": number % 3}), file=file)
