"""Uploads, through OpenAI's own client."""

import openai
import pytest


def test_a_file_is_kept_until_it_is_deleted(client, server):
    content = bytes(range(256)) * 5000
    file = client.files.create(file=("../Grüße.png", content), purpose="vision")
    assert (file.object, file.bytes, file.purpose) == ("file", len(content), "vision")
    assert file.filename.endswith("Grüße.png")
    assert client.files.retrieve(file.id) == file
    assert client.files.content(file.id).read() == content
    assert not list(server.cli.root.rglob("Grüße.png"))

    assert client.files.delete(file.id).deleted
    for call in (client.files.retrieve, client.files.content, client.files.delete):
        with pytest.raises(openai.NotFoundError):
            call(file.id)


def test_lists_are_paged_and_filtered(client):
    ids = [client.files.create(file=("a", b"x"), purpose=purpose).id for purpose in ["batch", "evals"] * 3]
    assert [file.id for file in client.files.list(limit=2)][:6] == ids[::-1]
    assert [file.id for file in client.files.list(limit=2, purpose="batch", order="asc")] == ids[::2]


def test_a_form_that_is_not_one_file_is_refused(client, server):
    assert server.error("POST", "/v1/files", 400, files={"photo": ("a", b"x")})["param"] == "file"
    assert server.error("POST", "/v1/files", 400, files=[("file", ("a", b"x"))] * 2)["param"] == "file"
    with pytest.raises(openai.BadRequestError, match="expires_after"):
        client.files.create(file=("a", b"x"), purpose="vision", expires_after={"anchor": "created_at", "seconds": 3600})
