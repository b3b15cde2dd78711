"""Columns that exist although no literal names them."""

import pandas as pd


def enrich(frame):
    frame["double"] = frame["units"] * 2


sales = pd.DataFrame({"region": ["n", "s"], "units": [1, 2]})
enrich(sales)
for lag in range(1, 3):
    sales[f"lag{lag}"] = sales["units"].shift(lag)
sales.insert(0, "id", [7, 8])
wide = sales.pivot(index="id", columns="region", values="units")
flags = pd.get_dummies(sales, columns=["region"])
print(sales["double"], sales["lag2"], wide["n"], flags["region_s"], sales.T[0])
