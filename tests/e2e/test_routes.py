"""Walks every route: as /openapi.json describes it, with no key, and with another account's key."""

import json
import re
from dataclasses import dataclass

import jsonschema
import pytest

from flows import ASK, ECHO, HELLO, model_step
from harness import Api, Response, backend_config, eventually, workflow_lines
from probes import FORM_END, FORM_START, FORM_TYPE, refusal

WHOLE = ECHO | {"nodes": ECHO["nodes"] | {"sum": model_step("${set.total}", scope="set")}}
TESTS = "cases: [{name: a, input: {text: a}, nodes: {say: {output: b}}, expect: {status: succeeded}}]"
# These end or destroy something that other routes need.
LAST = ["/resume", "/cancel", "/continue", "DELETE", "/restore", "/purge"]


@dataclass
class Visit:
    method: str
    pattern: str
    operation: dict
    path: str
    body: object

    def __str__(self):
        return f"{self.method} {self.pattern}"

    def by(self, caller: Api) -> Response:
        return caller.request(
            self.method, self.path, self.body, FORM_TYPE if self.pattern == "/v1/files" else {}
        )


def furnish(owner, receiver):
    """Gives the account one of everything. Gives values for the paths' parameters, and bodies."""
    webhook = owner.post("/v1/webhooks", {"url": receiver.url})["endpoint"]
    owner.publish_assets("kb", {"tone": "Warm."})
    owner.publish(WHOLE)
    owner.publish(ASK)
    finished = owner.submit("echo", HELLO)
    owner.wait(finished)
    waiting = owner.submit("ask", HELLO * 3)
    eventually(lambda: len(owner.get("/v1/parked")["data"]) == 3)
    resumed, cancelled, _ = owner.runs(waiting)
    file_id = owner.upload(workflow_lines("echo", HELLO))
    table = owner.wait(owner.create_batch(owner.upload(b"text,label\na,b\n", "in.csv"), workflow="echo"))

    parameters = {  # the first pattern that fits a route counts
        r"/runs/.*/resume": {"id": resumed["id"], "key": "approve"},
        r"/runs/.*/(cancel|continue)": {"id": cancelled["id"]},
        r"/runs/": {"id": owner.runs(finished)[0]["id"], "key": "say"},
        r"/run-sets/.*/(cancel|continue)": {"id": waiting["run_set_id"]},
        r"/run-sets/": {"id": finished["run_set_id"], "key": "say"},
        r"/batches/.*/cancel": {"id": waiting["id"]},
        r"/batches/": {"id": finished["id"]},
        r"/accounts/": {"id": owner.account_id, "key_id": owner.post("/v1/api-keys")["id"]},
        r"/api-keys/": {"id": owner.post("/v1/api-keys")["id"]},
        r"/files/": {"id": file_id},
        r"/tools/": {"id": owner.post("/v1/tools", {"name": "crm", "url": receiver.url})["endpoint"]["id"]},
        r"/deliveries/": {"id": owner.get("/v1/webhooks/deliveries")["deliveries"][0]["id"]},
        r"/webhooks/": {"id": webhook["id"]},
        r"/pools/": {"name": "spare"},
        r"": {"name": "echo", "bundle": "kb", "version": 1, "model": "otium-small"},
    }
    document = {"document": json.dumps(ECHO)}
    bodies = {
        r"/files$": FORM_START + b"x" + FORM_END,
        r"/batches(/estimate)?$": {
            "input_file_id": file_id,
            "completion_window": "24h",
            "metadata": {"a": "b"},
        },
        r"/evaluations$": {"run_sets": [table["id"]], "expect": {"say": "label"}},
        r"/workflows/test$": document | {"tests": TESTS},
        r"/workflows(/validate)?$": document,
        r"/assets$": {"bundle": "kb", "assets": {"tone": "Curt."}},
        r"/rerun$": {"from": ["say"]},
        r"/resume$": {"output": "yes"},
        r"/tools$": {"name": "erp", "url": receiver.url},
        r"/webhooks$": {"url": receiver.url},
        r"/accounts$": {"name": "new"},
        r"/(credit|debit)$": {"amount_usd": 1},
        r"": {},
    }
    return parameters, bodies


@pytest.fixture
def server(start_server, backend, start_mock):
    config = backend_config(backend.url)
    config["pools"]["spare"] = {
        "url": start_mock().url,
        "capacity": {"driver": "command", "start": ["true"], "stop": ["true"]},
    }
    return start_server(config)


@pytest.fixture
def owner(server):
    return server.new_account("owner", balance_usd=100)


@pytest.fixture
def visits(server, owner, receiver):
    parameters, bodies = furnish(owner, receiver)

    def fitting(table, pattern):
        return next(value for key, value in table.items() if re.search(key, pattern))

    visits = [
        Visit(
            method.upper(),
            pattern,
            operation,
            pattern.format(**fitting(parameters, pattern)),
            fitting(bodies, pattern) if "requestBody" in operation else None,
        )
        for pattern, methods in server.get("/openapi.json")["paths"].items()
        for method, operation in methods.items()
    ]
    return sorted(visits, key=lambda visit: [word in str(visit) for word in reversed(LAST)])


def closed(schema):
    """Also refuses members that the document does not mention."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {key: closed(value) for key, value in schema.items()} | (
        {"additionalProperties": False} if "properties" in schema else {}
    )


def test_every_route_answers_as_openapi_says(server, owner, visits):
    components = server.get("/openapi.json")["components"]

    def mistakes(value, content):
        schema = closed(content["application/json"]["schema"] | {"components": components})
        return [error.message for error in jsonschema.Draft202012Validator(schema).iter_errors(value)]

    assert len({visit.operation["operationId"] for visit in visits} - {""}) == len(visits)
    differences = {}
    for visit in visits:
        if isinstance(visit.body, dict):
            assert not mistakes(visit.body, visit.operation["requestBody"]["content"]), visit
        if str(visit) == "POST /v1/run-sets/{id}/continue":
            owner.wait(visit.path.split("/")[3])
        response = visit.by(server if "/admin/" in visit.pattern else owner)
        assert str(response.status) in visit.operation["responses"], f"{visit}: {response.text}"
        content = visit.operation["responses"][str(response.status)]["content"]
        assert response.headers.get_content_type() in content, str(visit)
        if "application/json" in content:
            differences[str(visit)] = mistakes(response.json, content)
        if visit.operation["security"]:
            refused = visit.by(Api(server.url, None)).json
            assert not mistakes(refused, visit.operation["responses"]["default"]["content"])
    assert not {route: found for route, found in differences.items() if found}


def test_only_the_operators_routes_answer_without_a_key(server, visits):
    nobody, impostor = Api(server.url, None), Api(server.url, "otium_" + "0" * 48)
    keyless = {visit.pattern for visit in visits if not visit.operation["security"]}
    assert keyless == {"/healthz", "/readyz", "/metrics", "/openapi.json"}
    for visit in visits:
        if visit.pattern not in keyless:
            assert refusal(visit.by(nobody)) == (401, "missing_api_key"), str(visit)
            assert refusal(visit.by(impostor)) == (401, "invalid_api_key"), str(visit)


@pytest.mark.parametrize("as_admin", [False, True])
def test_another_account_sees_and_changes_nothing(server, owner, visits, as_admin):
    other = server if as_admin else server.new_account("other")
    own = [visit for visit in visits if visit.operation["security"] and "/admin/" not in visit.pattern]
    lists = [visit for visit in own if visit.method == "GET" and "{" not in visit.pattern]
    eventually(lambda: "pending" not in owner.request("GET", "/v1/webhooks/deliveries").text)
    before = [visit.by(owner).text for visit in lists]
    names = set(re.findall(r'"([a-z_]+[-_][0-9a-f]{16}|echo|kb)"', "".join(before)))
    assert len(names) > 10

    for visit in lists:
        assert not [name for name in names if f'"{name}"' in visit.by(other).text], str(visit)
    for visit in own:
        names_something = "{" in visit.pattern or "input_file_id" in str(visit.body)
        if names_something and "/models/" not in visit.pattern:
            assert visit.by(other).status == 404, str(visit)
    for visit in visits:
        if "/admin/" in visit.pattern and not as_admin:
            assert refusal(visit.by(other)) == (403, "admin_key_required"), str(visit)
    assert [visit.by(owner).text for visit in lists] == before


def test_no_body_or_parameter_makes_a_route_fail(server, owner, visits):
    for visit in visits:
        caller = server if "/admin/" in visit.pattern else owner
        declared = visit.operation.get("requestBody", {}).get("content", {}).get("application/json")
        members = {*(visit.body or ()), *declared["schema"].get("properties", ())} if declared else ()
        odd_values = ([], {"a": []}, -1, 1e99, "", "\0", "9" * 5000)
        for body in [visit.body | {name: odd} for name in members for odd in odd_values] + [
            b"{",
            b"\xff",
            b"[]",
        ]:
            assert caller.request(visit.method, visit.path, body).status < 500, f"{visit} {body}"
        for parameter in visit.operation["parameters"]:
            for odd in ("-1", "9" * 30, "a%00b", "%27", "%ff"):
                path = f"{visit.path}?{parameter['name']}={odd}"
                if parameter["in"] == "path":
                    segments = zip(visit.pattern.split("/"), visit.path.split("/"), strict=True)
                    path = "/".join(
                        odd if name == f"{{{parameter['name']}}}" else given for name, given in segments
                    )
                assert caller.request(visit.method, path, visit.body).status < 500, path


@pytest.mark.sqlite_only
def test_a_wrong_path_or_method_gets_the_error_envelope(server):
    assert refusal(server.request("GET", "/v1/nothing")) == (404, "unknown_route")
    response = server.request("PUT", "/v1/files")
    assert refusal(response) == (405, "method_not_allowed") and response.headers["Allow"] == "POST, GET"
    assert server.request("HEAD", "/healthz").status == 200
