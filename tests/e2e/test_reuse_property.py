"""After any edits to the rows and the workflow, with interruptions between, `exec` keeps two promises.

1. No request is bought twice for one owner: the item, or under `reuse: any` everybody.
2. No item's answer changes unless its request did.

OTIUM_REUSE_SEEDS=N tries N seeds.
"""

import itertools
import os
import random
import signal
from collections import Counter, defaultdict

import pytest

from flows import flow, must_match
from jobs import Job, sampled

TEXTS = ["a", "b", "c", "d"]  # few, so that rows are often equal
ROUNDS = 12

# Each edit picks another of these values for one setting. Those of the first four are part of a request.
SETTINGS = {
    "draft_verb": ["draft", "sketch"],
    "polish_verb": ["polish", "shorten"],
    "draft_model": ["small", "small-2"],
    "polish_model": ["medium", "medium-2"],
    "draft_key": ["first", "opening"],
    "unpolished": ["none", "a", "b"],
    "validator": [{}, must_match("#"), must_match(".", retry=2)],
    "tokens_out": [10, 20],
}


class User:
    """Edits a job of two steps, of which the second quotes the first."""

    def __init__(self, job, seed):
        self.job = job
        self.random = random.Random(seed)
        self.has_ids = seed % 2 == 0
        self.draft_reuse, self.polish_reuse = list(itertools.product(["item", "any"], repeat=2))[
            seed // 2 % 4
        ]
        self.settings = {name: values[0] for name, values in SETTINGS.items()}
        self.ids = (f"id-{n}" for n in itertools.count())
        self.rows = [(next(self.ids), self.random.choice(TEXTS)) for _ in range(8)]

    def edit(self):
        """Gives what it did."""
        place, text = self.random.randrange(len(self.rows)), self.random.choice(TEXTS)
        edit = self.random.choice(["add", "remove", "rewrite", "rename", "shuffle"] * 2 + list(SETTINGS))
        match edit:
            case "add":
                self.rows.insert(place, (next(self.ids), text))
            case "remove":
                self.rows = self.rows[:place] + self.rows[place + 1 :] or self.rows
            case "rewrite":
                self.rows[place] = (self.rows[place][0], text)
            case "rename":
                self.rows[place] = (next(self.ids), self.rows[place][1])
            case "shuffle":
                self.random.shuffle(self.rows)
            case _:
                others = [value for value in SETTINGS[edit] if value != self.settings[edit]]
                self.settings[edit] = self.random.choice(others)
        return edit

    def save(self):
        now = self.settings
        draft = sampled(
            f"{now['draft_verb']} ${{input.text}}", reuse=self.draft_reuse, output=now["validator"]
        )
        draft["estimate"]["tokens_out"] = now["tokens_out"]
        polish = sampled(
            f"{now['polish_verb']} ${{nodes.{now['draft_key']}.output}}",
            reuse=self.polish_reuse,
            target={"product": "otium-medium"},
            when=f'input.text != "{now["unpolished"]}"',
        )
        self.job.workflow = flow(**{now["draft_key"]: draft, "polish": polish})
        self.job.config["products"]["otium-small"]["model"] = now["draft_model"]
        self.job.config["products"]["otium-medium"]["model"] = now["polish_model"]
        self.job.rows = dict(self.rows) if self.has_ids else [text for _, text in self.rows]

    def items(self):
        """Each row's identity and text."""
        seen = Counter()
        for name, text in self.rows:
            seen[text] += 1
            yield (name if self.has_ids else (text, seen[text])), text

    def draft_request(self, text):
        return self.settings["draft_model"], f"{self.settings['draft_verb']} {text}"

    def polish_request(self, draft):
        return self.settings["polish_model"], f"{self.settings['polish_verb']} {draft}"


class Auditor:
    """Plays the model, and checks what it sold against the results. A request is (model, prompt)."""

    def __init__(self, user):
        self.user = user
        self.serials = itertools.count()
        self.sold = {}  # each answer's request, in the order of the sales
        self.askers = defaultdict(set)  # the items that have had each draft request
        self.results = {}  # by (owner, request)
        user.job.backend.respond = self.sell

    def sell(self, call):
        answer = f"#{next(self.serials)}"
        self.sold[answer] = call.json["model"], call.last_message
        return answer

    def begin_run(self):
        self.sold_before = len(self.sold)
        for item, text in self.user.items():
            self.askers[self.user.draft_request(text)].add(item)

    def excuse_calls_in_flight(self):
        """An answer is in flight until it is stored, and a kill may lose it.

        The calls came one at a time. A draft is stored before it is quoted, and so is every answer before it.
        """
        quoted = {call.last_message.split()[1] for call in self.user.job.backend.calls}
        answers = list(self.sold)[self.sold_before :]
        return set(itertools.takewhile(lambda answer: answer not in quoted, reversed(answers)))

    def check_sales(self, excused):
        sales = Counter(request for answer, request in self.sold.items() if answer not in excused)
        for request, times in sales.items():
            assert times <= self.owners_of(request), f"{request} was bought {times} times"

    def owners_of(self, request):
        draft = request[1].split()[1]
        if draft not in self.sold:
            return 1 if self.user.draft_reuse == "any" else len(self.askers[request])
        is_quoted_by_many = (self.user.draft_reuse, self.user.polish_reuse) == ("any", "item")
        return len(self.askers[self.sold[draft]]) if is_quoted_by_many else 1

    def check_results(self, lines):
        user, owners = self.user, {}

        def check(item, reuse, request, answer):
            owner = item if reuse == "item" else "everybody"
            assert self.sold[answer] == request, f"{item} has the answer to another request"
            assert self.results.setdefault((owner, request), answer) == answer, f"{item}'s answer changed"
            assert owners.setdefault(answer, owner) == owner, f"{item} has another item's answer"

        for (item, text), line in zip(user.items(), lines, strict=True):
            draft = line["nodes"][user.settings["draft_key"]]["body"]
            check(item, user.draft_reuse, user.draft_request(text), draft)
            if text != user.settings["unpolished"]:
                check(item, user.polish_reuse, user.polish_request(draft), line["nodes"]["polish"]["body"])


QUICK_SEEDS = range(2)
SLOW_SEEDS = range(QUICK_SEEDS.stop, int(os.environ.get("OTIUM_REUSE_SEEDS", 8)))


@pytest.mark.parametrize(
    "seed", [*QUICK_SEEDS, *(pytest.param(seed, marks=pytest.mark.slow) for seed in SLOW_SEEDS)]
)
def test_nothing_is_bought_twice_and_no_answer_is_swapped(tmp_path, backend, seed):
    job = Job(tmp_path, backend)
    user = User(job, seed)
    auditor, excused = Auditor(user), set()
    for rounds_left in reversed(range(ROUNDS)):
        edits = [user.edit() for _ in range(user.random.randrange(4))]
        stop = user.random.choice([None, None, None, signal.SIGINT, signal.SIGKILL]) if rounds_left else None
        print(edits, repr(stop), user.rows, user.settings)  # shown if the test fails
        user.save()
        auditor.begin_run()
        if stop is None:
            auditor.check_results(job.run())
        elif job.interrupt(stop, after=user.random.randrange(12)) == -signal.SIGKILL:
            excused |= auditor.excuse_calls_in_flight()
        auditor.check_sales(excused)
