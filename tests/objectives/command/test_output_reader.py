import io
import math

import pytest
from tqdm import tqdm

from experiments.objectives.command.output_reader import OutputReader


def read(text, metric, **more):
    """It must not matter where the pipe cuts the output."""
    whole, piecemeal = OutputReader(metric, **more), OutputReader(metric, **more)
    list(whole.read([text]))
    list(piecemeal.read(text))
    assert repr(whole.steps) == repr(piecemeal.steps)
    return whole


def curve(text, metric):
    return [step[metric] for step in read(text, metric).steps]


@pytest.mark.parametrize(
    ("line", "metric", "value"),
    [
        ("train_loss: 0.9 val_loss: 0.31 best_val_loss: 0.2", "val_loss", 0.31),
        ("val_loss=0.9 loss=0.31, val/loss=7 val-loss=8 val.loss=9", "loss", 0.31),
        ("train loss: 0.9 | val loss: 0.31.", "val_loss", 0.31),
        ("train loss: 0.9 | val loss: 0.31", "val loss", 0.31),
        ("Test accuracy: 9123/10000 (91%)", "accuracy", 0.9123),
        ("acc=91.2%", "acc", 91.2),
        ("loss = -1.5E-3\r", "loss", -0.0015),
        ("loss: 1,234.5", "loss", 1234.5),
        ("loss=1,acc=2", "loss", 1),
        ("loss: tensor(0.31, grad_fn=<MeanBackward0>)", "loss", 0.31),
        ("{'eval_loss': np.float64(0.31), 'epoch': 1.0}", "eval_loss", 0.31),
        ('{"eval": {"loss": 0.31}, "note": "eval.loss=9"}', "eval.loss", 0.31),
        ('INFO {"loss": 0.31}', "loss", 0.31),
        ("\x1b[1mloss\x1b[0m: \x1b[32m0.31\x1b[0m", "loss", 0.31),
        ("│   test_acc    │  0.91   │", "test_acc", 0.91),
        ("mAP@[.5:.95]: 0.4", "mAP@[.5:.95]", 0.4),
        ("loss: -inf", "loss", -math.inf),
    ],
)
def test_the_usual_ways_to_print_a_score(line, metric, value):
    assert curve(line + "\n", metric) == curve(line, metric) == [value]


@pytest.mark.parametrize(
    "text",
    ["loss: 0,31", "loss: 1.2k", "loss: 12:30", "loss=info", "loss: 0.3/0.4", "train loss: 1\nval loss: 2", "loss 3"],
)
def test_what_is_unclear_is_not_read(text):
    assert not read(text, "loss").has_metric


def test_scores_on_lines_of_their_own_join_their_epoch():
    epochs = "".join(f"train_loss={n}\nepoch={n} lr=9 val_loss={n}.5\nval_acc=0.{n}\n" for n in (1, 2))
    reader = read(
        f"parameters: 1000\n{epochs}best val_loss: 1.5\ntest_acc: 0.7\nms=4", "val_loss", others=["ms"], settings=["lr"]
    )
    assert reader.steps == [{"train_loss": n, "val_loss": n + 0.5, "val_acc": n / 10} for n in (1, 2)]
    assert reader.final == {"best_val_loss": 1.5, "test_acc": 0.7, "ms": 4}


def test_a_step_is_given_before_more_is_read():
    chunks = iter(["loss=3\n", "loss=2\n"])
    assert next(OutputReader("loss").read(chunks)) == {"loss": 3}
    assert list(chunks) == ["loss=2\n"]


def test_only_the_last_state_of_a_keras_bar_is_a_step():
    def epoch(n):  # as Keras 3 prints it to a pipe
        bar = "\b\b\b\r\x1b[1m{}/38\x1b[0m \x1b[32m━━━━\x1b[0m \x1b[1m0s\x1b[0m 5ms/step - loss: {}"
        return f"Epoch {n}/2\n{bar.format(1, 9)}{bar.format(20, 8)}{bar.format(38, n)} - val_loss: {n}.5\n"

    assert curve(epoch(1) + epoch(2), "loss") == [1, 2]
    assert curve(epoch(1) + epoch(2), "val_loss") == [1.5, 2.5]
    assert curve(epoch(1), "loss") == [1]


def bar(out, *arguments, **options):
    return tqdm(*arguments, file=out, mininterval=0, **options)


@pytest.mark.parametrize("leave", [True, False])
@pytest.mark.parametrize("nested", [True, False])
def test_a_tqdm_bar_for_each_epoch(leave, nested):
    out = io.StringIO()
    for epoch in bar(out, range(3)) if nested else range(3):
        for batch in (batches := bar(out, range(4), leave=leave)):
            batches.set_postfix(loss=10 * epoch + batch)
    assert curve(out.getvalue(), "loss") == [3, 13, 23]


@pytest.mark.parametrize("also_printed", [False, True])
def test_one_tqdm_bar_over_all_epochs(also_printed):
    out = io.StringIO()
    for loss in (epochs := bar(out, [0.91234, 0.51234, 0.31234])):
        if also_printed:
            print(f"loss: {loss}", file=out)
        epochs.set_postfix(loss=loss)
    assert curve(out.getvalue(), "loss") == ([0.91234, 0.51234, 0.31234] if also_printed else [0.912, 0.512, 0.312])


def test_lightnings_bar_which_shows_the_last_epochs_score_until_it_has_validated():
    with bar(out := io.StringIO(), total=2) as main:
        for epoch, loss in enumerate([0.9, 0.5, 0.5]):
            main.reset()
            main.set_description(f"Epoch {epoch}")
            main.update()
            main.update()
            list(bar(out, range(2), desc="Validation", leave=False))
            main.set_postfix(v_num=0, val_loss=loss)
    assert curve(out.getvalue(), "val_loss") == [0.9, 0.5, 0.5]
