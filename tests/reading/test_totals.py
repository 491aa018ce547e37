"""Totals and subtotals. All data are synthetic."""

import numpy as np
import polars as pl
import pytest

from kaiki.data import describe

SUBTOTALS = "area,x\nA,1\nB,2\n小計,3\nC,4\nD,5\n小計,9\n合計,12\n"


def test_subtotals_wait_for_an_option(read, refused):
    with refused("subtotal_rows", "line 4, line 7", "--where", "--keep-totals"):
        read(SUBTOTALS, "x")
    table = read.table(SUBTOTALS, "x", where="coalesce(area, '') not in ('小計')")
    assert read.cells(table.columns["x"]) == [1, 2, 4, 5]
    assert (table.rows.tolist(), table.n_excluded) == ([0, 1, 3, 4], 3)
    assert table.place(2).render() == "line 5"
    assert len(read(SUBTOTALS, "x", keep_totals=True)["x"]) == 7


def test_total_can_be_a_level(read):
    kinds = ["Total", "Partial", "Total", "Total", "Partial", "Total"]
    assert read.column(kinds) == kinds
    ratings = ["Good", "Poor", "Good", "Average"]
    assert read.column(ratings) == ratings


def labelled(kinds, values):
    names = {"T": "Total", "p": "Partial", "n": "None", "e": "East", "w": "West"}
    return "g,x\n" + "".join(f"{names[kind]},{x}\n" for kind, x in zip(kinds, values, strict=True))


@pytest.mark.parametrize(
    ("kinds", "names"), [("nnnpppTTT", "gx"), ("npTnpnTpn", "gx"), ("TnpTTnppn", "x")]
)
def test_a_level_named_total_is_told_from_sums(read, kinds, names):
    assert len(read(labelled(kinds, [5, 6, 7, 5, 6, 7, 5, 6, 8]), *names)["x"]) == 9


@pytest.mark.parametrize(
    ("kinds", "values"),
    [
        ("nnppTT", [1, 2, 3, 4, 4, 6]),
        ("npTnpTn", [1, 2, 3, 3, 4, 7, 2]),
        ("nppTnppTT", [1, 1, 2, 4, 3, 3, 4, 10, 14]),
    ],
)
def test_sums_are_no_level(read, refused, kinds, values):
    with refused("subtotal_rows"):
        read(labelled(kinds, values), "g", "x")


@pytest.mark.parametrize("names", ["gx", "x"])
@pytest.mark.parametrize("kinds", ["eeewwwTTT", "TTTeeewww", "eeeTTTwww", "eTweTweTw", "eewwwwTTT"])
def test_totals_that_hold_rates_are_no_level(read, refused, kinds, names):
    text = labelled(kinds, [{"e": 2.1, "T": 2.6, "w": 3.3}[kind] for kind in kinds])
    with refused("subtotal_rows", "--where", "--keep-totals"):
        read(text, *names)
    assert len(read(text, *names, keep_totals=True)["x"]) == 9


@pytest.mark.parametrize("label", ["{}計", "Total {}", "{} Result"])
def test_vague_labels_are_subtotals_if_they_add_up(read, refused, label):
    text = f"g,x\na,1\nb,2\n{label.format('東')},3\nc,4\nd,5\n{label.format('西')},"
    with refused("subtotal_rows", "line 4, line 7"):
        read(text + "9\n", "x")
    assert read(text + "2\n", "x") == {"x": [1, 2, 3, 4, 5, 2]}


def test_a_filter_may_leave_one_total_at_an_end(read):
    text = "year,area,x\n" + "".join(f"{y},全国,3\n{y},A,1\n{y},B,2\n" for y in (2018, 2019))
    assert read(text, "x", where="year = 2019") == {"x": [1, 2]}


def shops(seed, n_rows=12):
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "shop": [f"s{i}" for i in range(n_rows)],
            "sales": random.integers(100, 2000, n_rows),
            "staff": random.gamma(4, 3, n_rows).round(1),
            "share": random.random(n_rows).round(2),
        }
    )


WRITERS = {"csv": "write_csv", "xlsx": "write_excel", "parquet": "write_parquet"}


@pytest.mark.parametrize("ending", WRITERS)
@pytest.mark.parametrize("label", ["合計金額", "All stores", "Acme group", None])
@pytest.mark.parametrize("is_first", [False, True])
def test_a_row_of_sums_is_a_total_with_any_label(read, ending, label, is_first):
    frame = shops(1)
    sums = frame.select(pl.lit(label, pl.String).alias("shop"), pl.sum("sales", "staff"), share=0.5)
    whole = pl.concat([sums, frame] if is_first else [frame, sums])
    getattr(whole, WRITERS[ending])(path := read.folder / f"shops.{ending}")
    # The model's own column holds no sum, so the others have to show it.
    assert read(path, "share") == {"share": frame["share"].to_list()}
    assert "--keep-totals" in read.findings(path, "sales")["total_row"]
    assert describe(read.source(path)).n_rows == 12
    assert len(read(path, "sales", keep_totals=True)["sales"]) == 13


def test_sums_are_found_through_rounding_and_notation(read):
    values = np.random.default_rng(2).gamma(2, 3000, (15, 2))
    rows = [*values, values.sum(axis=0)]
    text = "a;b\n" + "".join(
        f"{a:.1f};{b:,.0f} €\n".replace(",", " ").replace(".", ",") for a, b in rows
    )
    assert len(read(text)["a"]) == 15


@pytest.mark.parametrize(
    "values",
    [
        [2**i for i in range(12)],
        [1, *(2**i for i in range(8))],
        [0, 1, 0, 1, 1, 1, 0, 1, 5],
        [1, 2, 3],
        [0, 5, 10, 15, 30, 40, 100],
        [50, 20, 10, 8, 6, 4, 2],
        [*range(1, 9), 36],
        [12, 15, 9, 14, 11, 13, 400],
        [-3, 1, 2, -1, 0, 1],
    ],
)
def test_a_large_last_row_is_no_total(read, values):
    text = "i,x\n" + "".join(f"{i % 3 + 7},{x}\n" for i, x in enumerate(values))
    assert read(text, "x") == {"x": values}


def test_sorted_skewed_data_seldom_look_like_a_total(read):
    for seed in range(40):
        x = np.sort(np.random.default_rng(seed).pareto(1.2, 15) * 100).round()
        text = "x,y\n" + "".join(f"{each:.0f},{each**0.5:.1f}\n" for each in x)
        assert describe(read.source(text)).n_rows == 15


def test_two_columns_in_proportion_are_no_proof(read):
    assert len(read("min,od\n0,0\n10,0.10\n20,0.21\n30,0.29\n60,0.60\n")["od"]) == 5


@pytest.mark.parametrize("order", ["rsm", "rms", "smr", "msr", "srs"])
def test_a_mean_or_a_copy_goes_with_the_sums(read, order):
    rows = shops(3).drop("shop").cast(pl.Float64)
    parts = {"r": rows, "s": rows.sum(), "m": rows.mean().select(pl.all().round(2))}
    text = pl.concat([parts[each] for each in order]).write_csv()
    assert read(text, "sales") == {"sales": rows["sales"].to_list()}


def test_a_labelled_total_may_hold_parts_that_are_withheld(read):
    text = "shop,x\na,120\nb,…\nc,135\nd,90\ne,150\nf,110\nAll stores,700\n"
    assert read(text, "x") == {"x": [120, None, 135, 90, 150, 110]}
