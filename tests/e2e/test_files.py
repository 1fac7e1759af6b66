"""OpenAI's Files API, and clients that stop halfway."""

import http.client
import random
import socket

import openai
import pytest

from harness import eventually
from probes import FORM_END, FORM_START, FORM_TYPE, begin_request, begin_upload, query, refusal, response_on

MIB = 1 << 20


def chunks_stored(server):
    return int(query(server, "SELECT COUNT(*) FROM file_chunks")[0])


def test_a_file_comes_back_byte_for_byte_until_it_is_deleted(server):
    files = server.sdk.files
    for size in (0, 1, MIB, 2 * MIB + 1):
        content = random.Random(size).randbytes(size)
        created = files.create(file=("née; 2.jsonl", content), purpose="batch")
        assert (created.bytes, created.filename, created.status) == (size, "née; 2.jsonl", "processed")
        assert created.expires_at == created.created_at + 30 * 86400
        assert files.retrieve(created.id) == created
        assert files.content(created.id).content == content
        assert files.delete(created.id).deleted
        for gone in (files.retrieve, files.content, files.delete):
            with pytest.raises(openai.NotFoundError):
                gone(created.id)
    eventually(lambda: chunks_stored(server) == 0, "the content to be erased")


def test_files_page_in_either_order_and_by_purpose(server):
    files = server.sdk.files
    ids = [files.create(file=b"x", purpose=purpose).id for purpose in ["batch", "user_data"] * 3]
    assert [file.id for file in files.list(limit=2)] == ids[::-1]
    assert [file.id for file in files.list(limit=2, order="asc", purpose="user_data")] == ids[1::2]
    assert files.retrieve(ids[1]).expires_at is None
    timed = files.create(file=b"x", purpose="batch", expires_after={"anchor": "created_at", "seconds": 3600})
    assert timed.expires_at == timed.created_at + 3600


def test_a_file_expires(start_server):
    server = start_server({"retention": "1s"})
    file_id = server.upload(b"x")
    eventually(lambda: chunks_stored(server) == 0, "the content to be erased")
    assert refusal(server.request("GET", f"/v1/files/{file_id}")) == (404, "file_not_found")


def test_a_wrong_form_is_refused_and_leaves_no_file(server):
    whole = FORM_START + b"content" + FORM_END
    for body, headers, code in [
        (whole[:-12], FORM_TYPE, "invalid_multipart"),
        (whole, {"Content-Type": "application/json"}, "invalid_multipart"),
        (whole.replace(b"batch", b"botch"), FORM_TYPE, "invalid_parameter"),
        (whole.replace(b'name="purpose"', b'name="porpoise"'), FORM_TYPE, "missing_parameter"),
        (whole.replace(b'name="file"', b'name="data"'), FORM_TYPE, "missing_parameter"),
    ]:
        assert refusal(server.request("POST", "/v1/files", body, headers)) == (400, code)
    assert server.list_all("/v1/files") == []


def test_an_upload_may_come_in_chunks_of_any_size(server):
    content = b"one\r\n--edg\r\n-- edge\r\ntwo"
    kind = {"Content-Type": 'multipart/form-data; boundary="edge"; charset=utf-8'}
    with begin_request(server, "POST", "/v1/files", kind | {"Transfer-Encoding": "chunked"}) as link:
        link.sendall(
            b"".join(b"1\r\n%c\r\n" % byte for byte in FORM_START + content + FORM_END) + b"0\r\n\r\n"
        )
        file_id = response_on(link).json["id"]
    assert server.request("GET", f"/v1/files/{file_id}/content").body == content


def test_an_upload_that_stops_halfway_leaves_nothing(server):
    with begin_upload(server, 10 * MIB) as link:
        link.sendall(bytes(4 * MIB))
        eventually(lambda: chunks_stored(server) >= 2, "a part to be stored")
        assert server.list_all("/v1/files") == []
    eventually(lambda: chunks_stored(server) == 0, "the part to be erased")
    assert server.list_all("/v1/files") == []


def test_a_stalled_download_holds_nothing_up_and_never_passes_for_whole(server):
    content = random.Random(1).randbytes(24 * MIB)  # more than the sockets buffer
    path = f"/v1/files/{server.upload(content)}"
    with begin_request(server, "GET", f"{path}/content") as abandoned:
        assert abandoned.recv(12) == b"HTTP/1.1 200"
    assert server.request("GET", f"{path}/content").body == content

    with begin_request(server, "GET", f"{path}/content") as stalled:
        assert stalled.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
        server.publish_assets("kb", {"tone": "x"})
        server.post("/v1/assets/kb/1/purge")  # would wait for a read that was left open
        server.delete(path)
        eventually(lambda: chunks_stored(server) == 0, "the content to be erased")
        with pytest.raises(http.client.IncompleteRead):
            response_on(stalled)
