"""Writes preds/, a made-up night of two models that route support tickets.

The new model is better overall, but worse for people of 60 and over on a tablet.
"""

import csv
from pathlib import Path

import numpy as np

ROWS, PARTS = 8000, 2
random = np.random.default_rng(7)
topics = np.array(["billing", "delivery", "login", "refund"])
label = random.choice(4, ROWS, p=[0.35, 0.3, 0.2, 0.15])
country = random.choice(["BR", "DE", "IN", "US"], ROWS, p=[0.15, 0.25, 0.2, 0.4])
device = random.choice(["desktop", "phone", "tablet"], ROWS, p=[0.3, 0.5, 0.2])
age = random.integers(18, 78, ROWS)
ease, mistake = random.random(ROWS), (label + random.choice([1, 2, 3], ROWS, p=[0.2, 0.2, 0.6])) % 4


def predictions(error_rate):
    """Both models tend to find the same tickets hard."""
    own_ease = np.where(random.random(ROWS) < 0.7, ease, random.random(ROWS))
    return topics[np.where(own_ease < error_rate, mistake, label)]


old = predictions(0.12 + 0.08 * (label == 3) + 0.06 * (country == "BR"))
new = predictions(0.09 + 0.2 * ((age >= 60) & (device == "tablet")))
columns = {"label": topics[label], "old": old, "new": new}
columns |= {"country": country, "age": age, "device": device}

folder = Path(__file__).with_name("preds")
folder.mkdir(exist_ok=True)
for number, rows in enumerate(np.array_split(np.column_stack([*columns.values()]), PARTS)):
    with (folder / f"part-{number}.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([columns, *rows])
