import json

orders = [
    {"id": n, "customer": ["ana", "bo", "cy"][n % 3], "placed": f"2024-05-{n + 1:02}T09:30:00", "lines": [{"sku": "A1", "count": n + 1}, {"sku": "B2", "count": 1}]}
    for n in range(6)
]
with open("orders.json", "w") as file:
    json.dump(orders, file)
with open("stock.csv", "w") as file:
    file.write("sku,name,price,count\nA1,bolt,0.25,100\nB2,bracket,3.10,4\n")
