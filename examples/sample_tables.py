"""Write the made-up tables that the manual's examples use into the current folder.

houses.csv    600 house sales, with categories and a few empty cells
sold.csv      200 further sales
new.csv       5 houses without a price
demand.csv    eight weeks of hourly demand, with the temperature
spectra.csv   3 scans of each of 30 samples at 120 wavelengths, with their sugar content
"""

import numpy as np
import pandas as pd

_DISTRICTS = {"centre": 1.45, "harbour": 1.2, "hills": 1.0, "outskirts": 0.75}


def houses(count, rng):
    area = rng.lognormal(4.7, 0.35, count).round()
    age = rng.integers(0, 90, count)
    district = rng.choice(list(_DISTRICTS), count)
    garden = rng.choice(["yes", "no"], count)
    price = 4500 * area**0.9 * pd.Series(district).map(_DISTRICTS)
    price *= (0.8 + 0.35 * np.exp(-age / 15)) * np.where(garden == "yes", 1.08, 1)
    price *= rng.lognormal(0, 0.07, count)
    return pd.DataFrame(
        {
            "area": area.astype(int),
            "rooms": np.maximum(area / 30 + rng.normal(0, 0.7, count), 1).round().astype(int),
            "age": pd.Series(age, dtype="Int64").mask(rng.random(count) < 0.02),
            "district": district,
            "garden": garden,
            "price": price.round(-3).astype(int),
        }
    )


def demand(rng):
    time = pd.date_range("2024-03-04", periods=8 * 7 * 24, freq="h")
    hour = time.hour.to_numpy()
    weather = np.convolve(rng.normal(size=len(time) + 71), np.hanning(72) / 1.5, "valid")
    temperature = 10 + 4 * np.sin((hour - 9) * np.pi / 12) + weather
    peaks = 120 * np.exp(-((hour - 8) ** 2) / 4) + 170 * np.exp(-((hour - 18) ** 2) / 6)
    load = (
        300 + peaks * np.where(time.day_of_week < 5, 1, 0.5) + 9 * np.maximum(15 - temperature, 0)
    )
    load += rng.normal(0, 10, len(time))
    return pd.DataFrame({"time": time, "temperature": temperature.round(1), "demand": load.round()})


def spectra(rng):
    wavelengths = np.arange(800, 1040, 2)
    bands = np.exp(-(((wavelengths - np.array([[905], [965], [860]])) / 28) ** 2))
    contents = np.repeat(rng.normal([12, 80, 5], [2.5, 3, 1.5], (30, 3)), 3, axis=0)
    scans = contents @ bands / 100 * rng.normal(1, 0.02, (90, 1)) + rng.normal(0.3, 0.03, (90, 1))
    scans += rng.normal(0, 0.002, scans.shape)
    labels = {"sample": [f"S{n // 3 + 1:02}" for n in range(90)], "sugar": contents[:, 0].round(1)}
    return pd.DataFrame(labels | dict(zip(wavelengths, scans.T.round(4), strict=True)))


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    tables = {
        "houses": houses(600, rng),
        "sold": houses(200, rng),
        "new": houses(5, rng).drop(columns="price"),
        "demand": demand(rng),
        "spectra": spectra(rng),
    }
    for name, table in tables.items():
        try:
            table.to_csv(f"{name}.csv", index=False, mode="x")
        except FileExistsError:
            print(f"Kept {name}.csv, which exists already.")
        else:
            print(f"Wrote {name}.csv.")
