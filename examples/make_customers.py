"""Writes customers.csv and members.csv: synthetic, as a Japanese sales system exports them."""

import csv
from pathlib import Path

import numpy as np

HEADER = ["顧客ID", "年齢", "地域", "年間購入額", "来店回数", "メール会員"]
random = np.random.default_rng(7)


def customer(number: int) -> list:
    return [
        f"{number:05}",
        random.integers(20, 75),
        random.choice(["関東", "関西", "中部", "九州"]),
        f"{round(random.gamma(3, 14_000), -1):,.0f}",
        random.poisson(6),
        random.choice(["あり", "なし"]),
    ]


def renews(row: list) -> str:
    spent, visits, by_mail = float(row[3].replace(",", "")), row[4], row[5] == "あり"
    logit = -3.0 + 0.00003 * spent + 0.25 * visits + 0.9 * by_mail
    return "はい" if logit + random.logistic() > 0 else "いいえ"


def write(name: str, rows: list[list]) -> None:
    with Path(__file__).with_name(name).open("w", encoding="cp932", newline="") as file:
        csv.writer(file).writerows(rows)


past = [customer(number) for number in range(1, 601)]
total = f"{sum(int(row[3].replace(',', '')) for row in past):,}"
write(
    "customers.csv",
    [
        ["会員更新実績（架空のデータ）"],
        [],
        [*HEADER, "更新"],
        *([*row, renews(row)] for row in past),
        ["合計", "", "", total, sum(row[4] for row in past), "", ""],
    ],
)
members = [customer(number) for number in range(901, 909)]
members[3][4] = ""
write("members.csv", [HEADER, *members])
