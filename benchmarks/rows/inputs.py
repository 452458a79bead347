"""Multilabel data, and text labels in the containers that users hold them in."""

from benchmarks import by_hand, data, peers
from benchmarks.calls import MACRO_F1
from benchmarks.containers import held_in
from benchmarks.race import Race


def text_f1(container, hand_written, lead):
    return Race(
        f"macro F1, 1M text labels, K=20, {container}",
        1_000_000,
        lambda rows: held_in(container, data.text_labels(rows)),
        MACRO_F1,
        by_hand=hand_written,
        lead=lead,
    )


ROWS = [
    Race(
        "multilabel macro F1, int8 100k × 100",
        100_000,
        data.indicators,
        MACRO_F1,
        peers=[peers.torchmetrics_multilabel_f1],
        lead=300,
    ),
    Race(
        "multilabel macro F1, CSR 200k × 50k, 5 tags a row",
        200_000,
        data.sparse_indicators,
        MACRO_F1,
        lead=10,
    ),
    text_f1("numpy", by_hand.macro_f1_with_unique, lead=120),
    text_f1("object array", by_hand.macro_f1_with_factorize, lead=150),
    text_f1("list", by_hand.macro_f1_with_dict, lead=200),
    text_f1("pandas", by_hand.macro_f1_with_factorize, lead=1_200),
    text_f1("pandas categorical", by_hand.macro_f1_with_factorize, lead=8_000),
    text_f1("Polars", by_hand.macro_f1_with_polars, lead=600),
]
