import heapq
import json
import sqlite3
import statistics
from collections import Counter, deque
from datetime import datetime, timedelta
from pathlib import Path

from stock import OutOfStock, Stock


def load_orders(path):
    orders = json.loads(path.read_text())
    for order in orders:
        order["placed"] = datetime.fromisoformat(order["placed"])
    return deque(orders)


def fulfil(queue, stock):
    takings, failed = Counter(), []
    while queue:
        order = queue.popleft()
        try:
            amount = sum(stock.take(line["sku"], line["count"]) for line in order["lines"])
        except OutOfStock as error:
            failed.append((order["id"], error.sku))
            continue
        takings[order["customer"]] += amount
    return takings, failed


def save(rows):
    connection = sqlite3.connect(":memory:")
    connection.execute("create table stock (sku text, count integer)")
    connection.executemany("insert into stock values (?, ?)", [(row["sku"], row["count"]) for row in rows])
    return connection.execute("select sum(count) from stock").fetchone()[0]


def main():
    folder = Path(".")
    stock = Stock.from_csv(folder / "stock.csv")
    started = datetime.now()
    takings, failed = fulfil(load_orders(folder / "orders.json"), stock)
    lines = [f"Report of {started:%d %B}", "-" * 30]
    for customer, amount in takings.most_common(3):
        lines.append(f"{customer.upper():<10}{amount:>8.2f}")
    for number, sku in failed:
        lines.append("order " + str(number) + " lacks " + sku)
    lines.append("low: " + ", ".join(sorted(stock.low)))
    lines.append(f"mean {statistics.mean(takings.values()):.2f}, top {heapq.nlargest(1, takings.values())}")
    lines.append(f"{save(stock.rows())} left, worth {stock.total_value():.2f}")
    lines.append("next: " + (started + timedelta(days=7)).strftime("%Y-%m-%d"))
    lines.append(f"took {(datetime.now() - started).total_seconds():.1f}s")
    output = folder / "out"
    output.mkdir(exist_ok=True)
    (output / "report.txt").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
