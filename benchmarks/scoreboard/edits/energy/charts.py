import matplotlib

matplotlib.use("Agg")
import matplotlib.pyplot as plt


def draw(daily, actual, predicted, path):
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4))
    weekly = daily.set_index("date")["total"].resample("W").mean()
    left.plot(weekly.index, weekly.values, linewidth=2)
    left.set_title("Weekly mean")
    right.scatter(actual, predicted, alpha=0.6)
    right.set_xlabel("measured")
    figure.savefig(path)
    plt.close(figure)
