"""Write the sunspot programs' data from programs/data/sunspots.csv."""

from pathlib import Path

FOLDER, LAGS = Path(__file__).parents[1] / "programs/data", 12
rows = [line.split(",") for line in (FOLDER / "sunspots.csv").read_text().split()[1:]]
spots = {int(year): count for year, count in rows}

for first, last in ((1712, 1920), (1921, 1955)):
    series = [f"{year},{spots[year]}" for year in range(first - LAGS, last + 1)]
    (FOLDER / f"sunspots-to-{last}.csv").write_text("\n".join(["year,spots", *series, ""]))
    table = [",".join([*(f"lag{lag}" for lag in range(LAGS, 0, -1)), "spots", "trend"])]
    for year in range(first, last + 1):
        trend = "rising" if float(spots[year]) > float(spots[year - 1]) else "falling"
        table.append(",".join([*(spots[each] for each in range(year - LAGS, year + 1)), trend]))
    (FOLDER / f"sunspot-lags-to-{last}.csv").write_text("\n".join([*table, ""]))
