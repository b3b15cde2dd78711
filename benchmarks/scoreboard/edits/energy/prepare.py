from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parent / "data"


def load_readings():
    readings = pd.read_csv(DATA / "readings.csv", parse_dates=["time"])
    readings = readings[(readings["kwh"] > 0) & (readings["kwh"] < 500)]
    readings["date"] = readings["time"].dt.normalize()
    readings["building"] = readings["building"].str.title()
    return readings


def load_weather():
    weather = pd.read_csv(DATA / "weather.csv")
    weather["date"] = pd.to_datetime(weather["date"])
    weather["temperature"] = weather["temperature"].ffill()
    return weather.rename(columns={"temperature": "celsius"})


def daily_table(readings, weather):
    daily = readings.groupby(["date", "building"], as_index=False).agg(
        total=("kwh", "sum"), peak=("kwh", "max")
    )
    daily = daily.merge(weather, on="date", how="left")
    daily = daily.sort_values(["building", "date"])
    daily["yesterday"] = daily.groupby("building")["total"].shift(1)
    daily["heating"] = np.maximum(15.5 - daily["celsius"], 0)
    daily["weekend"] = daily["date"].dt.dayofweek >= 5
    return daily.dropna().reset_index(drop=True)
