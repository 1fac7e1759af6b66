"""otiumctl against a server."""

import csv
import json
import re

import pytest

from harness import eventually, otiumctl, workflow_lines

pytestmark = pytest.mark.sqlite_only

GREET = """\
name: greet
input: { schema: { type: object, required: [name], properties: { name: { type: string }, age: { type: integer } } } }
nodes:
  hello:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "Greet ${input.name}" }] }
  judge:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "Judge ${nodes.hello.output}" }] }
    output: { validators: [{ type: length, max: 30 }] }
"""

APPROVE = """\
name: approve
nodes:
  ask:
    external: { request: { about: "${input.name}" }, timeout: 1h }
    output: { validators: [{ type: json_schema, schema: { type: boolean } }] }
"""


def as_json(api, *words, **options):
    return json.loads(api.ctl(*words, "--json", **options).stdout)


def rows(api, *words):
    return [line.split("\t") for line in api.ctl(*words).stdout.splitlines()]


def read_table(path):
    with path.open(newline="") as table:
        return list(csv.DictReader(table))


def test_a_sign_in_is_saved_for_its_own_server(server, receiver, tmp_path):
    env = {"XDG_CONFIG_HOME": str(tmp_path)}
    login = ("auth", "login", "--hostname", f"{server.url}/v1")
    assert "does not accept the key" in otiumctl(*login, stdin="wrong\n", env=env, status=1).stderr
    otiumctl(*login, stdin=f"{server.key}\n", env=env)
    assert (tmp_path / "otium/sign-in.json").stat().st_mode & 0o077 == 0
    assert f"server:\t{server.url}\n" in otiumctl("auth", "status", env=env).stdout

    otiumctl("run", "cancel", "run_1", "--hostname", receiver.origin, env=env)
    assert "Authorization" not in receiver.calls[0].headers
    otiumctl("auth", "logout", env=env)
    assert "not signed in" in otiumctl("account", "--hostname", server.url, env=env, status=1).stderr


def test_apply_checks_everything_before_it_publishes_anything(server, tmp_path):
    def apply(*options, status=0):
        return server.ctl("workflow", "apply", "-f", ".", *options, cwd=flows, status=status)

    flows = tmp_path / "flows"
    flows.mkdir()
    (flows / "greet.yaml").write_text(GREET)
    (flows / "greet.test.yaml").write_text("cases: []\n")
    (flows / "assets.yaml").write_text("tone: Be warm.\n")
    (flows / "later.yaml").write_text(APPROVE.replace("timeout", "timeuot"))
    assert "nothing was published" in apply(status=1).stderr
    (flows / "later.yaml").write_text(APPROVE)
    assert "takes 1h at p95" in apply("--max-critical-path", "30m", status=1).stderr
    assert "would publish greet@1" in apply("--dry-run").stdout
    assert rows(server, "workflow", "list") == []

    assert apply().stdout == "published greet@1 (greet.yaml)\npublished approve@1 (later.yaml)\n"
    assert "unchanged: greet@1" in apply().stdout
    assert server.ctl("workflow", "get", "greet").stdout == GREET
    server.ctl("workflow", "retire", "greet@1")
    assert rows(server, "workflow", "versions", "greet")[0][:2] == ["1", "retired"]
    server.ctl("workflow", "restore", "greet@1")
    assert [row[:3] for row in rows(server, "workflow", "list")] == [
        ["approve", "1", "published"],
        ["greet", "1", "published"],
    ]


def test_assets_are_published_rolled_back_and_purged(server):
    def publish(text):
        return server.ctl("assets", "publish", "--bundle", "kb", "-", stdin=text).stdout

    assert publish("tone: a\nrule: { x: b, y: 1.10 }") == "published kb@1 (2 assets, 2 keys, 40 B)\n"
    assert publish("rule: { x: b, y: 1.10 }\ntone: a") == "unchanged: kb@1 (2 assets, 2 keys, 40 B)\n"
    publish("tone: c")
    server.ctl("assets", "deprecate", "kb", "2")
    assert json.loads(server.ctl("assets", "get", "kb").stdout)["rule"]["y"] == "1.10"
    server.ctl("assets", "restore", "kb", "2")
    server.ctl("assets", "purge", "kb", "1")
    assert "was purged" in server.ctl("assets", "get", "kb", "1", status=1).stderr
    assert [row[:2] for row in rows(server, "assets", "versions", "kb")] == [
        ["2", "published"],
        ["1", "purged"],
    ]
    assert rows(server, "assets", "list")[0][:2] == ["kb", "2"]


def test_a_table_is_priced_submitted_and_written_back(server, backend, tmp_path):
    server.publish(GREET)
    (tmp_path / "in.csv").write_text('Ref,Name,Age\nr1,Ada,36\nr2,Bo,old\nr3,"Cy,7\n')
    submit = ("batch", "submit", tmp_path / "in.csv", "--workflow", "greet", "--id-column", "ref")
    estimate = as_json(server, *submit, "--dry-run", status=1)
    assert (estimate["runs"], estimate["invalid_inputs"]) == (3, 2)
    assert backend.calls == server.get("/v1/files")["data"] == []

    said = server.ctl(*submit, "--out", tmp_path / "out.csv", status=1).stderr
    assert "3 items: 1 succeeded, 2 failed" in said
    results = read_table(tmp_path / "out.csv")
    assert [(row["custom_id"], row["hello"]) for row in results] == [
        ("r1", "echo: Greet Ada"),
        ("r2", ""),
        ("r3", ""),
    ]
    assert results[1]["error"] == 'row 3, column "Age": "old" is not a number'
    assert "a quote is left open" in results[2]["error"]
    assert len(backend.calls) == 2


def test_batch_lines_go_as_they_are_and_a_refusal_names_its_lines(server):
    def submit(lines, status=0):
        return server.ctl(
            "batch", "submit", "-", "--wait", stdin="\n".join(map(json.dumps, lines)), status=status
        )

    server.publish(GREET)
    lines = workflow_lines("greet", {"pear": {"name": "Ada"}})
    assert json.loads(submit(lines).stdout)["status"] == "succeeded"
    assert re.search(r"line 2: .*\[duplicate_custom_id\]", submit(lines * 2, status=1).stderr)
    assert "--workflow" in submit([{"name": "Ada"}], status=2).stderr

    body = {"model": "otium-small", "messages": [{"role": "user", "content": "hi"}]}
    done = submit([{"custom_id": "a", "method": "POST", "url": "/v1/chat/completions", "body": body}])
    assert json.loads(done.stdout)["response"]["body"]["choices"][0]["message"]["content"] == "echo: hi"


def test_a_failure_is_traced_continued_and_rerun(server, tmp_path):
    server.publish(GREET)
    run_set = server.ctl(
        "batch", "submit", "-", "--workflow", "greet", stdin="name\nAda\nBartholomew\n"
    ).stdout.strip()
    server.ctl("run-set", "watch", run_set, status=1)
    assert rows(server, "run-set", "list")[0][:6] == [run_set, "greet@1", "partial", "2", "1", "1"]
    assert "failed: 1 at judge: invalid_output" in server.ctl("run-set", "get", run_set).stdout

    [[run, item, *_]] = rows(
        server, "run-set", "runs", run_set, "--step", "judge", "--reason", "invalid_output"
    )
    assert item == "2"
    assert "judge\tfailed\tinvalid_output" in server.ctl("run", "get", run).stdout
    assert "30 characters" in server.ctl("run", "attempts", run, "judge").stdout
    assert (
        "user:\n  Judge echo: Greet Bartholomew"
        in server.ctl("run", "attempts", run, "judge", "--full").stdout
    )
    server.ctl("run-set", "output", run_set, "--out", tmp_path / "all.csv")
    assert [row["status"] for row in read_table(tmp_path / "all.csv")] == ["succeeded", "partial"]
    server.ctl("run-set", "node-output", run_set, "hello", "--out", tmp_path / "hello.csv")
    assert read_table(tmp_path / "hello.csv")[0]["response"] == "echo: Greet Ada"

    continued = server.ctl("run-set", "continue", run_set)
    assert "1 run, 1 step carried over" in continued.stdout
    assert "judge was rejected on every attempt" in continued.stderr

    server.publish(GREET.replace("max: 30", "max: 60"))
    assert "carried over:\thello, judge\n" in server.ctl("run-set", "rerun", run_set, "--dry-run").stdout
    server.ctl("run-set", "watch", as_json(server, "run-set", "rerun", run_set)["run_set_id"])


def test_parked_steps_are_listed_answered_and_cancelled(server):
    server.publish(APPROVE)
    run_set = server.submit("approve", [{"name": name} for name in "abc"])["run_set_id"]
    eventually(lambda: len(rows(server, "run", "parked")) == 3)
    assert "3 runs parked" in server.ctl("run-set", "get", run_set).stdout
    first, second, _ = (run["id"] for run in server.runs(run_set))

    assert "boolean" in server.ctl("run", "resume", first, "ask", "-", stdin='"yes"', status=1).stderr
    server.ctl("run", "resume", first, "ask", "-", stdin="true\n")
    assert server.ctl("run", "cancel", second).stdout == f"cancelled {second}\n"
    assert "cancel" in server.ctl("run-set", "cancel", run_set).stdout
    assert "1 succeeded, 2 cancelled" in server.ctl("run-set", "watch", run_set, status=1).stderr


def test_accounts_credit_and_keys(server):
    server_key = server.key
    key = server.ctl("admin", "accounts", "create", "team", "--balance", "0").stdout.strip()
    account = as_json(server, "account", "--key", key)["id"]
    server.key = key
    server.publish(GREET)
    run_set = server.submit("greet", [{"name": "Ada"}])["run_set_id"]
    eventually(lambda: "1 run held (balance)" in server.ctl("run-set", "get", run_set).stdout)
    server.ctl("admin", "accounts", "list", status=1)

    server.ctl("admin", "accounts", "credit", account, "12.50", "--key", server_key)
    server.ctl("run-set", "watch", run_set)
    assert {row[1] for row in rows(server, "account", "ledger")} >= {"credit", "charge"}
    assert rows(server, "account", "spending")[0][1:] == ["otium-small", "$0.00024"]

    second = as_json(server, "api-keys", "create", "ci")
    assert "ci" in [row[1] for row in rows(server, "api-keys", "list")]
    server.ctl("api-keys", "revoke", second["id"])
    server.ctl("account", "--key", second["secret"], status=1)

    server.key = server_key
    changed = as_json(
        server, "admin", "accounts", "update", account, "--balance", "unlimited", "--monthly-limit", "5"
    )
    assert (changed["balance_usd"], changed["monthly_limit_usd"]) == (None, 5)
    assert rows(server, "admin", "pools")[0][0] == "default"


def test_tools_and_webhooks(server, receiver):
    secret = server.ctl("tools", "create", "crm", receiver.origin).stdout
    assert secret.startswith("whsec_")
    assert server.ctl("tools", "rotate", "crm").stdout != secret
    server.ctl("tools", "update", "crm", "--description", "Customers")
    assert rows(server, "tools", "list")[0][1:] == ["crm", receiver.origin, "Customers"]
    server.ctl("tools", "delete", "crm")
    server.ctl("tools", "get", "crm", status=1)

    webhook = as_json(server, "webhooks", "create", receiver.origin, "--events", "run.finished")["endpoint"][
        "id"
    ]
    server.run(GREET, [{"name": "Ada"}])
    eventually(
        lambda: (
            [row[2:4] for row in rows(server, "webhooks", "deliveries", webhook)]
            == [["run.finished", "delivered"]]
        )
    )
    assert "enabled:\tfalse" in server.ctl("webhooks", "update", webhook, "--disable").stdout
