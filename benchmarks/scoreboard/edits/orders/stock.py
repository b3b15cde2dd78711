import csv
import logging
from dataclasses import asdict, dataclass

log = logging.getLogger(__name__)


class OutOfStock(Exception):
    def __init__(self, sku, wanted):
        super().__init__(f"{sku}: {wanted} wanted")
        self.sku = sku


@dataclass
class Product:
    sku: str
    name: str
    price: float
    count: int

    def value(self):
        return self.price * self.count


class Stock:
    def __init__(self):
        self._products = {}
        self.low = set()

    @classmethod
    def from_csv(cls, path):
        stock = cls()
        with open(path, newline="") as file:
            for row in csv.DictReader(file):
                stock.add(Product(row["sku"], row["name"], float(row["price"]), int(row["count"])))
        return stock

    def add(self, product):
        self._products[product.sku] = product

    def take(self, sku, count):
        product = self._products[sku]
        if product.count < count:
            self.low.add(sku)
            raise OutOfStock(sku, count)
        product.count -= count
        return product.price * count

    def total_value(self):
        return sum(product.value() for product in self._products.values())

    def rows(self):
        return [asdict(product) for product in sorted(self._products.values(), key=lambda each: each.name)]
