"""Each function raises."""

import pandas as pd, numpy as np, polars as pl, torch
from sklearn.linear_model import Ridge, LogisticRegression
from dataclasses import dataclass
import argparse

df = pd.DataFrame({"region": ["n", "s"], "units": [1, 2]})
lf = pl.DataFrame({"region": ["n", "s"], "units": [1, 2]})


@dataclass
class Cfg:
    lr: float = 0.1


def f01():
    return df["unit"]  # BUG


def f02():
    return df.groupby("regoin").sum()  # BUG


def f03():
    return df.sort_value("units")  # BUG


def f04():
    return df.append(df)  # BUG


def f05():
    return df.sort_values("units", ascendng=False)  # BUG


def f06():
    return df["units"].str.lower()  # BUG


def f07():
    return df.mean()  # BUG


def f08():
    return df.fillna(method="ffill")  # BUG


def f09():
    return lf.groupby("region")  # BUG


def f10():
    return lf.select(pl.col("unit"))  # BUG


def f11():
    return torch.ones(3).unsqeeze(0)  # BUG


def f12():
    return np.ones(3).reshap(3, 1)  # BUG


def f13():
    return Cfg().learning_rate  # BUG


def f14():
    return Cfg(learning_rate=1)  # BUG


def f15():
    return Ridge(alhpa=1)  # BUG


def f16():
    return Ridge().fit(np.ones((5, 2)), np.ones(4))  # BUG


def f17():
    return Ridge().fit(np.ones((5, 2)), np.ones(5)).predict(np.ones((5, 3)))  # BUG


def f18():
    return pd.read_csv("data/sales.csv", seperator=";")  # BUG


def f19():
    p = argparse.ArgumentParser()
    p.add_argument("--batch-size", type=int, default=2)
    return p.parse_args([]).batchsize  # BUG


def f20():
    return "abc".startwith("a")  # BUG


def f21():
    return torch.ones(3, 2).sum(dims=1)  # BUG


def f22():
    return pd.read_cvs("x")  # BUG


def f23():
    return df.dropna(inplace=True).head()  # BUG


def f24():
    return torch.nn.Linear(3, 3)(torch.from_numpy(np.ones((2, 3))))  # BUG
