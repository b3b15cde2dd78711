import json

import numpy as np
import pandas as pd
from charts import draw
from prepare import daily_table, load_readings, load_weather
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import TimeSeriesSplit, cross_val_score, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NUMBERS = ["yesterday", "heating", "weekend"]
CATEGORIES = ["building", "sky"]


def make_model(alpha):
    columns = ColumnTransformer(
        [
            ("numbers", StandardScaler(), NUMBERS),
            ("categories", OneHotEncoder(handle_unknown="ignore", sparse_output=False), CATEGORIES),
        ]
    )
    return Pipeline([("columns", columns), ("ridge", Ridge(alpha=alpha))])


def main():
    daily = daily_table(load_readings(), load_weather())
    features, target = daily[NUMBERS + CATEGORIES], daily["total"]
    x_train, x_test, y_train, y_test = train_test_split(features, target, test_size=0.25, shuffle=False)

    errors = {}
    for alpha in (0.1, 1.0, 10.0):
        folds = TimeSeriesSplit(n_splits=3)
        scores = cross_val_score(
            make_model(alpha), x_train, y_train, cv=folds, scoring="neg_mean_absolute_error"
        )
        errors[alpha] = -scores.mean()
    best = min(errors, key=errors.get)

    model = make_model(best)
    model.fit(x_train, y_train)
    predicted = model.predict(x_test)
    names = model.named_steps["columns"].get_feature_names_out()
    weights = pd.Series(model.named_steps["ridge"].coef_, index=names)
    print(weights.abs().nlargest(3))

    baseline = Ridge().fit(x_train[["heating"]], y_train)
    summary = {
        "error": round(mean_absolute_error(y_test, predicted), 2),
        "baseline": round(r2_score(y_test, baseline.predict(x_test[["heating"]])), 2),
        "worst": float(np.abs(y_test.to_numpy() - predicted).max()),
    }
    for name, value in summary.items():
        print("%-10s %8.2f" % (name, value))
    print(json.dumps(summary))
    print(daily.pivot_table(index="sky", columns="building", values="total", aggfunc="mean"))
    draw(daily, y_test, predicted, "forecast.png")


if __name__ == "__main__":
    main()
