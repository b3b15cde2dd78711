import random

rng = random.Random(3)
rows = ["listed,district,rooms,area,price,garden"]
for number in range(80):
    district = ["old town", "harbour", "hills", "park"][number % 4]
    area = rng.uniform(30, 160)
    rows.append(f'2023-{number % 12 + 1:02}-11,{district},{rng.randint(1, 5)},{area:.1f},"${area * 3100:,.0f}",{"yes" if number % 3 else "no"}')
with open("listings.csv", "w") as file:
    file.write("\n".join(rows) + "\n")
