"""`otiumctl eval`. Its statistics are held to SciPy's and scikit-learn's."""

import csv
import json
import random
from collections import Counter
from html.parser import HTMLParser

import pytest

from flows import flow, step
from harness import ROOT, otiumctl

CALL = 0.0000072  # what the mock's answer costs at the example prices
LABELS = ["card", "fee", "refund", "unused"]


def sorter(prompt="${input.text}", values=LABELS):
    return flow(intent=step(prompt, output={"validators": [{"type": "one_of", "values": values}]}))


def with_schema(**properties):
    schema = {"type": "object", "properties": properties}
    return flow(
        read=step("${input.text}", output={"validators": [{"type": "json_schema", "schema": schema}]})
    )


@pytest.fixture
def evaluate(backend, tmp_path):
    """Writes the workflows as v1.json and so on, and the rows under the header `text,label`."""

    def evaluate(workflows, rows, *more, status=0, header=("text", "label")):
        names = [f"v{number + 1}.json" for number in range(len(workflows))]
        for name, document in zip(names, workflows, strict=True):
            (tmp_path / name).write_text(json.dumps(document))
        with (tmp_path / "in.csv").open("w", newline="") as table:
            csv.writer(table).writerows([header, *rows])
        backend.calls.clear()
        return otiumctl(
            "eval", *names, "in.csv", "--backend", backend.url, *more, cwd=tmp_path, status=status
        )

    return evaluate


def check_score(score, truth, answers):
    from scipy.stats import binomtest  # At module level, every worker would spend a second on these imports.
    from sklearn.metrics import confusion_matrix, f1_score, precision_recall_fscore_support

    correct = sum(map(str.__eq__, truth, answers, strict=True))
    interval = binomtest(correct, len(truth)).proportion_ci(method="wilson")
    assert (score["correct"], score["total"]) == (correct, len(truth))
    assert score["accuracy"] == pytest.approx(correct / len(truth))
    assert score["interval"] == pytest.approx([interval.low, interval.high])

    labels = sorted(set(truth))
    assert score["macro_f1"] == pytest.approx(f1_score(truth, answers, labels=labels, average="macro"))
    precision, recall, _, support = precision_recall_fscore_support(
        truth, answers, labels=labels, average=None, zero_division=0
    )
    assert [label["label"] for label in score["labels"]] == labels
    for field, values in {"precision": precision, "recall": recall, "support": support}.items():
        assert [label[field] for label in score["labels"]] == pytest.approx(list(values))

    every = [*LABELS, "?"]
    matrix = confusion_matrix(truth, answers, labels=every)
    mistakes = {(a, b): matrix[i, j] for i, a in enumerate(every) for j, b in enumerate(every) if a != b}
    assert {(one["expected"], one["got"] or "?"): one["count"] for one in score["confusions"]} == +Counter(
        mistakes
    )


def test_every_variant_is_scored_as_scipy_and_scikit_learn_do_and_nothing_is_bought_twice(
    evaluate, backend, tmp_path
):
    from scipy.stats import binomtest

    truth = random.Random(1).choices(LABELS[:3], [6, 3, 1], k=120)
    skill = {("one", "small"): 0.5, ("one", "large"): 1, ("two", "small"): 0.6, ("two", "large"): 0}

    def answer(prompt, model, row):
        dice = random.Random(f"{prompt} {model} {row}")
        return truth[row] if dice.random() < skill[prompt, model] else dice.choice([*LABELS, "?"])

    backend.respond = lambda call: answer(
        call.prompt.split()[0], call.json["model"], int(call.prompt.split()[1])
    )
    workflows = [sorter("one ${input.text}"), sorter("two ${input.text}")]
    rows = [*enumerate(truth), (0, " ")]
    options = ["--model", "small", "--model", "large", "--expect", "intent=label", "--json"]
    report = json.loads(evaluate(workflows, rows, *options, "--out", "out.csv").stdout)

    answers = [[answer(*variant, row) for row in range(len(truth))] for variant in skill]
    assert [(one["workflow"], one["model"]) for one in report["variants"]] == [
        (name, model) for name in ("v1.json", "v2.json") for model in ("small", "large")
    ]
    for variant, given in zip(report["variants"], answers, strict=True):
        assert (variant["items"], variant["cost_usd"]) == (121, pytest.approx(121 * CALL))
        check_score(variant["scores"][0], truth, given)
    for number, (comparison, given) in enumerate(zip(report["comparisons"], answers[1:], strict=True), 1):
        changes = Counter(
            (a == label, b == label) for label, a, b in zip(truth, answers[0], given, strict=True)
        )
        fixed, broken = changes[False, True], changes[True, False]
        p_value = pytest.approx(binomtest(fixed, fixed + broken).pvalue, rel=1e-9, abs=0)
        assert comparison == {
            "base": 0,
            "variant": number,
            "path": "intent",
            "fixed": fixed,
            "broken": broken,
            "p_value": p_value,
        }

    table = list(csv.DictReader((tmp_path / "out.csv").open()))
    differing = [str(row) for row, given in enumerate(zip(*answers, strict=True)) if len(set(given)) > 1]
    assert [row["text"] for row in table[: len(differing)]] == differing
    assert all(row["intent (v1.json on large)"] == row["label"] for row in table if row["label"].strip())
    assert len(table) == 121

    again = json.loads(evaluate(workflows, rows, *options).stdout)
    otiumctl("exec", "v1.json", "in.csv", "--backend", backend.url, "--model", "large", cwd=tmp_path)
    assert backend.calls == []
    assert again["variants"] == [variant | {"spent_usd": 0} for variant in report["variants"]]


def test_a_label_is_read_as_the_type_of_its_output(evaluate, backend):
    workflow = with_schema(
        n={"type": "number"}, ok={"type": "boolean"}, code={"type": "string"}, tags={"type": "array"}
    )
    backend.respond = lambda call: (
        '{"n": 1.50, "ok": true, "code": "007", "tags": [1]}' if call.prompt != "c" else "?"
    )
    rows = [("a", "1.5", "TRUE", "007", "[1.0]"), ("b", "2", "no", "7", ""), ("c", "1.5", "", "", "")]
    options = [f"--expect=read.{name}={name}" for name in ("n", "ok", "code", "tags")]
    options += ["--score=read.n", "--score=read.ok", "--json"]
    done = evaluate([workflow], rows, *options, header=("text", "n", "ok", "code", "tags"))
    scores = json.loads(done.stdout)["variants"][0]["scores"]
    assert [(score["correct"], score["total"]) for score in scores[:4]] == [(1, 3), (1, 2), (1, 2), (1, 1)]
    assert [(score["mean"], score["total"]) for score in scores[4:]] == [(1.5, 2), (1, 2)]


@pytest.mark.parametrize(
    ("workflows", "label", "option", "message"),
    [
        (
            [sorter()],
            "fee",
            "--expect=intent=lable",
            'no column is named "lable", which --expect needs; is it "label"?',
        ),
        ([sorter()], "fee", "--expect=intnt=label", 'v1.json: no step is named "intnt"; is it "intent"?'),
        ([sorter()], "fee", "--expect=intent.kind=label", "which has no fields"),
        ([sorter()], "fee", "--score=intent", "no number or boolean"),
        ([sorter()], "", "--expect=intent=label", 'no item has a label under "label"'),
        (
            [sorter()],
            "refnd",
            "--expect=intent=label",
            'item 1: "refnd" is not among its values; is it "refund"?',
        ),
        ([sorter(), sorter(values=["card"])], "fee", "--expect=intent=label", "output of intent in v2.json"),
        (
            [with_schema(n={"type": "integer", "maximum": 5})],
            "6",
            "--expect=read.n=label",
            '"6" is not valid',
        ),
        ([with_schema(n={"type": "integer"})], "many", "--expect=read.n=label", '"many" is not a'),
    ],
)
def test_what_cannot_be_scored_is_named_before_anything_is_spent(
    evaluate, backend, tmp_path, workflows, label, option, message
):
    assert message in evaluate(workflows, [("a", label)], option, status=1).stderr
    assert backend.calls == []
    assert not (tmp_path / ".otium").exists()


def test_a_label_reaches_a_prompt_only_when_the_workflow_names_it(evaluate, backend, tmp_path):
    whole, named = (
        {"name": "flow", "nodes": {"say": step(prompt)}} for prompt in ("${input}", "${input.label}")
    )
    assert "warning" not in evaluate([whole], [("a", "secret")], "--expect=say=label").stderr
    assert [call.prompt for call in backend.calls] == ['{"text":"a"}']

    lines = '{"text": "b", "label": "secret"}\n'
    done = otiumctl(
        "eval", "v1.json", "-", "--expect=say=label", "--backend", backend.url, stdin=lines, cwd=tmp_path
    )
    assert backend.calls[-1].prompt == '{"text":"b"}'
    assert '1 × secret → echo: {"text":"b"}' in done.stdout

    assert 'has the label column "label"' in evaluate([named], [("a", "secret")], "--expect=say=label").stderr


def test_the_exit_status_follows_min_accuracy_and_one_cost_limit_covers_all_variants(evaluate, backend):
    backend.respond = lambda call: "fee" if call.prompt < "8" else "?"
    rows = [(n, "fee") for n in range(10)]
    options = ["--expect=intent=label", "--model=small", "--model=large"]
    assert evaluate([sorter()], rows, *options, "--max-cost", f"{16.5 * CALL:.7f}", status=3).stdout == ""
    assert len(backend.calls) == 15
    assert "80.0% (8 of 10)" in evaluate([sorter()], rows, *options, "--min-accuracy=0.8").stdout
    assert len(backend.calls) == 5
    assert "80.0% (8 of 10)" in evaluate([sorter()], rows, *options, "--min-accuracy=0.81", status=1).stdout
    assert "--max-failed" in evaluate([sorter()], rows, *options, "--max-failed=1", status=1).stderr


def test_each_model_may_have_its_own_price(evaluate):
    options = ["--expect=intent=label", "--json", "--model=a", "--price=1,0", "--model=b", "--price=3,0"]
    report = json.loads(evaluate([sorter()], [("a", "fee")], *options).stdout)
    assert [variant["cost_usd"] for variant in report["variants"]] == [0.0001, 0.0003]
    evaluate([sorter()], [("a", "fee")], *options, "--model=c", status=2)


def test_stored_answers_are_counted_at_todays_price(evaluate, backend):
    for price, cost in (("1,0", 0.0001), ("5,0", 0.0005)):
        options = ["--expect=intent=label", "--json", "--model=a", f"--price={price}"]
        (variant,) = json.loads(evaluate([sorter()], [("a", "fee")], *options).stdout)["variants"]
        assert variant["cost_usd"] == cost
    assert (variant["spent_usd"], backend.calls) == (0, [])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.texts = set(), set()
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.names |= {tag, *dict(attrs)}

    def handle_data(self, data):
        self.texts.add(data.strip())


def test_labels_and_answers_stay_text_in_the_report_and_the_table(evaluate, backend, tmp_path):
    label, answer, model = (
        "</td><script>a()</script>",
        "=1+<img src=x onerror='a()'>&amp;",
        "</title><iframe>",
    )
    backend.respond = lambda call: answer
    arguments = [
        [flow(say=step("${input.text}"))],
        [("<a href=x>", label)],
        "--expect=say=label",
        "--model",
        model,
    ]
    evaluate(*arguments, "--out=report.html")
    page = Page((tmp_path / "report.html").read_text())
    assert {label, answer, "<a href=x>", f"v1.json on {model}"} <= page.texts
    assert "svg" in page.names
    assert not page.names & {"script", "img", "iframe", "a", "src", "href", "link", "onerror"}

    evaluate(*arguments, "--out=table.csv")
    assert list(csv.reader((tmp_path / "table.csv").open()))[1] == [
        "1",
        "<a href=x>",
        label,
        "'" + answer,
        "with the label",
    ]


def test_the_example_of_the_guide_can_be_evaluated(tmp_path):
    files = [ROOT / "examples/topics" / name for name in ("v1.yaml", "v2.yaml", "v3.yaml", "labelled.csv")]
    done = otiumctl("eval", *files, "--expect=topic=category", "--backend=simulated", cwd=tmp_path)
    assert done.stdout.count("of 80)") == 3
    assert "simulated" in done.stdout
