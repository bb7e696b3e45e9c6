from pathlib import PurePosixPath

import pytest

from farm.engine.credentials import why_private

WORD = "q7" * 12


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".hidden/gains.json", "{}"),
        ("credentials.json", "{}"),
        ("my-token.txt", "x"),
        ("id_rsa", "x"),
        ("server.pem", "x"),
        ("notes.txt", "-----BEGIN RSA " + "PRIVATE KEY-----"),
        ("settings.yaml", f"api_key: {WORD}\r\n"),
        ("settings.json", f'{{"db_password": "{WORD}"}}'),
        ("tool.py", f"TOKEN = 'hf_{WORD}'"),
        ("requirements.txt", f"--index-url https://ann:{WORD}@example.org/simple"),
    ],
)
def test_what_is_hidden_or_looks_like_a_credential_is_private(name, content):
    assert why_private(PurePosixPath(name), content.encode())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tokenizer.json", '{"pad_token": "<pad-token>"}'),
        ("secrets_of_search.py", "token = next(tokens)\napi_key = os.environ['KEY']"),
        ("keyframes.csv", "1,2"),
        ("gains.yaml", "url: https://example.org:8080/a@b"),
    ],
)
def test_ordinary_files_are_not(name, content):
    assert why_private(PurePosixPath(name), content.encode()) == ""
