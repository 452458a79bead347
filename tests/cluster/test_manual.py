"""The pages of the manual that need a heavy library or a store, and their recipes' figures."""

import runpy
from contextlib import ExitStack
from functools import cache

import fourfold as ff
import numpy as np
import pytest
import torch
from checks import assert_close
from doc_pages import PAGES, ROOT, following, name_of, needs_systems
from sklearn import metrics
from test_s3 import REGION, free_ports, only_loopback, running  # noqa: F401

RECIPES = ROOT / "docs/recipes"


class Store:
    """An S3 server on loopback, to which every s3:// URL of a page is sent."""

    def __init__(self, server):
        self.server = server

    def url(self, path):
        return f"s3://{path}?endpoint_override={self.server().endpoint}&scheme=http&region={REGION}"

    def upload(self, file):
        system = self.server().system
        system.create_dir(file.parts[0])
        with system.open_output_stream(file.as_posix(), compression=None) as stream:
            stream.write(file.read_bytes())


@pytest.fixture(scope="module")
def followed(tmp_path_factory, only_loopback):  # noqa: F811
    """The reader of a page. Each page runs once."""
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        patch.setenv("GLOO_SOCKET_IFNAME", "lo")
        # torch asks for the name of each loopback peer, for its log. This keeps that from DNS.
        patch.setenv("RES_OPTIONS", "attempts:0")
        store = Store(cache(lambda: stack.enter_context(running(tmp_path_factory.mktemp("s3")))))

        @cache
        def followed(page):
            # Given a port, torchrun meets at 127.0.0.1 and not under the machine's name.
            patch.setenv("PET_MASTER_PORT", str(*free_ports(1)))
            with following(page, tmp_path_factory.mktemp("page"), store=store, systems=True) as own:
                return own

        yield followed


@pytest.mark.parametrize("page", list(filter(needs_systems, PAGES)), ids=name_of)
def test_examples_run(page, followed):
    followed(page)


def expected(labels, logits):
    probabilities = torch.as_tensor(logits).detach().double().softmax(-1).numpy()
    labels, predicted = np.asarray(labels), probabilities.argmax(-1)
    assert len(set(predicted)) > 1
    return {
        "accuracy": metrics.accuracy_score(labels, predicted),
        "f1_macro": metrics.f1_score(labels, predicted, average="macro"),
        "log_loss": metrics.log_loss(labels, probabilities),
        "roc_auc_ovr": metrics.roc_auc_score(labels, probabilities, multi_class="ovr"),
    }


def assert_evaluated(results, right):
    for name in ("accuracy", "f1_macro", "log_loss"):
        assert results[f"eval_{name}"] == pytest.approx(right[name], rel=1e-5), name


def test_the_trainer_scores_each_evaluation_by_itself(followed):
    names = followed(RECIPES / "hugging-face.md").names
    trainer, dataset = names["trainer"], names["dataset"]
    logits = trainer.model(torch.stack([row["input_ids"] for row in dataset])).logits
    labels = [row["labels"] for row in dataset]
    assert_evaluated(names["results"], expected(labels, logits))
    assert_evaluated(trainer.evaluate(dataset[:50]), expected(labels[:50], logits[:50]))


@pytest.mark.parametrize("in_batches", [True, False])
def test_the_trainer_scores_tokens_without_their_padding(in_batches, followed, tmp_path):
    from transformers import BertForTokenClassification, Trainer, TrainingArguments

    names = followed(RECIPES / "hugging-face.md").names
    torch.manual_seed(0)
    tokens, labels = torch.randint(1, 50, (21, 8)), torch.randint(3, (21, 8))
    labels[torch.rand(21, 8) < 0.3] = -100
    dataset = [{"input_ids": t, "labels": own} for t, own in zip(tokens, labels, strict=True)]
    model = BertForTokenClassification(names["config"])
    arguments = TrainingArguments(tmp_path, batch_eval_metrics=in_batches)
    results = Trainer(model, arguments, compute_metrics=names["Metrics"]()).evaluate(dataset)
    assert_evaluated(results, expected(labels[labels >= 0], model(tokens).logits[labels >= 0]))


def test_two_processes_count_each_row_once(followed):
    reader = followed(RECIPES / "torch-distributed.md")
    script = runpy.run_path(reader.folder / "evaluate.py")
    inputs, labels = script["dataset"].tensors
    right = expected(labels, script["model"](inputs))
    printed = list(map(float, reader.printed.split()))
    assert printed == pytest.approx([101, right["f1_macro"], right["roc_auc_ovr"]], rel=1e-12)


def test_lightning_counts_each_row_once_on_two_devices_as_on_one(followed, tmp_path):
    reader = followed(RECIPES / "lightning.md")
    script = runpy.run_path(reader.folder / "validate.py")
    model, (inputs, labels) = script["model"], script["dataset"].tensors
    right = expected(labels, model.network(inputs))
    right = pytest.approx([right["f1_macro"], right["roc_auc_ovr"]], rel=1e-6)
    assert list(map(float, reader.printed.split())) == right

    trainer = script["lightning"].Trainer(accelerator="cpu", devices=1, default_root_dir=tmp_path)
    for _ in range(2):
        (results,) = trainer.validate(model, script["DataLoader"](script["dataset"], 10))
        assert (list(results.values()), model.counts.rows) == (right, 101)


def test_a_query_gives_the_counts_of_its_rows(followed):
    names = followed(RECIPES / "duckdb.md").names
    label, predicted, score = np.loadtxt(ROOT / "examples/digits.csv", delimiter=",", skiprows=1).T
    assert list(names["counts"].groups) == [False, True]
    for sure, group in names["counts"].groups.items():
        rows = (abs(score - 0.5) > 0.4) == sure
        assert_close(group.matrix(), metrics.confusion_matrix(label[rows], predicted[rows]))
    assert_close(
        tuple(names["tallied"].interval("f1")), tuple(ff.Confusion(label, predicted).interval("f1"))
    )
