import matplotlib
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.preprocessing import MinMaxScaler

matplotlib.use("Agg")
import matplotlib.pyplot as plt

homes = pd.read_csv("listings.csv")
homes["price"] = homes["price"].str.replace("[$,]", "", regex=True).astype(float)
homes["garden"] = homes["garden"].map({"yes": 1, "no": 0})
homes["month"] = pd.to_datetime(homes["listed"]).dt.month
homes["per_metre"] = homes.apply(lambda row: row["price"] / row["area"], axis=1)
homes["size"] = pd.cut(homes["area"], bins=[0, 60, 110, 200], labels=["small", "medium", "large"])
print(f"{homes.shape[0]} homes, median {homes['price'].median():,.0f}")

by_district = homes.groupby("district")[["price", "area"]].mean().reset_index()
for _, row in by_district.iterrows():
    print(row["district"].title(), round(row["price"]))
coastal = homes[homes["district"].isin(["harbour", "park"])]
statistic, p_value = stats.ttest_ind(coastal["price"], homes["price"])
print(homes.loc[homes["rooms"] > 3, "price"].describe())

table = pd.get_dummies(homes.drop(columns=["listed", "size", "per_metre"]), columns=["district"])
target = table.pop("price")
x_train, x_test, y_train, y_test = train_test_split(table, target, random_state=0)
scaler = MinMaxScaler()
scaled_train = scaler.fit_transform(x_train)
scaled_test = scaler.transform(x_test)

search = GridSearchCV(RandomForestRegressor(n_estimators=5), {"max_depth": [2, 4]}, cv=3)
search.fit(scaled_train, y_train)
forest = search.best_estimator_
error = np.sqrt(mean_squared_error(y_test, forest.predict(scaled_test)))
print("depth " + str(search.best_params_["max_depth"]), error)
ranking = pd.DataFrame({"feature": x_train.columns, "weight": forest.feature_importances_})
ranking = ranking.sort_values(by="weight", ascending=False).head(5)

points = PCA(n_components=2).fit_transform(scaled_train)
groups = KMeans(n_clusters=3, n_init=2).fit(points)
plt.figure(figsize=(8, 4))
plt.subplot(1, 2, 1)
plt.scatter(points[:, 0], points[:, 1], c=groups.labels_)
plt.subplot(1, 2, 2)
plt.barh(ranking["feature"], ranking["weight"])
plt.title("Importance")
plt.savefig("study.png")
ranking.to_csv("ranking.csv", index=False)
