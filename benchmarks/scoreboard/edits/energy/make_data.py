import random
from datetime import datetime, timedelta
from pathlib import Path

rng = random.Random(2)
Path("data").mkdir(exist_ok=True)
readings, weather = ["time,building,kwh"], ["date,temperature,sky"]
for day in range(45):
    start = datetime(2024, 3, 1) + timedelta(days=day)
    weather.append(f"{start:%Y-%m-%d},{rng.uniform(-2, 18):.1f},{['clear', 'cloudy', 'rain'][day % 3]}")
    for hour in (0, 6, 12, 18):
        for building in ("north", "south"):
            readings.append(f"{start + timedelta(hours=hour)},{building},{rng.uniform(20, 90):.2f}")
Path("data/readings.csv").write_text("\n".join(readings) + "\n")
Path("data/weather.csv").write_text("\n".join(weather) + "\n")
