import pytest
from hypothesis import given
from hypothesis import strategies as st

from tui.secrets import HIDDEN, is_secret, redact


@pytest.mark.parametrize(
    "text",
    [
        "export HF_TOKEN=SECRET",
        "{'api_key': 'SECRET', 'x': 1}",
        '"WANDB_API_KEY":"SECRET"',
        "vllm serve --hf-token SECRET --port 1",
        "Authorization: Bearer SECRET",
        "password: SECRET",
        "  token: SECRET",
        "args: {'api_key': ['SECRET', 'SECRET2'], 'port': 1}",
        "api_key=('SECRET',)",
        "HF_TOKEN = SECRET",
        "HF_TOKEN   = 'a SECRET'",
        "['serve', '--api-key', 'SECRET', '--port', '1']",
        "--admin-api-key SECRET",
        "environ([('HF_TOKEN', 'SECRET'), ('A', 'b')])",
        "os.environ['HF_TOKEN'] = 'SECRET'",
        r'{"body": "{\"api_key\": \"SECRET\"}"}',
        r'"{\\\"password\\\":\\\"SECRET\\\"}"',
        r'{"password": "a\"SECRET"}',
        "Authorization: Basic SECRET",
        "{'Proxy-Authorization': 'Basic SECRET'}",
        "curl -H 'X-Api-Key: SECRET'",
        "PGPASSWORD=SECRET OPENAI_KEY=SECRET HF_TOKEN_READ=SECRET",
        '{"accessToken": "SECRET"}',
        "GET /v1?token=SECRET",
        "Invalid token: SECRET0123",
        'HF_TOKEN="SECRET',
        "api_key:SECRET1",
        "HF_TOKEN\t=\tSECRET",
        "HF_TOKEN : SECRET",
        "HF_TOKEN => SECRET",
        "setenv HF_TOKEN SECRET1",
        "machine registry login me password SECRET1",
        "+ export HF_TOKEN=$'SECRET'",
        "HF_TOKEN=${HF_TOKEN:-SECRET1}",
        "'--api-key' 'SECRET'",
        "[--api-key, SECRET]",
        "[(b'x-api-key', b'SECRET'), (b'authorization', b'Basic SECRET')]",
        '{"name": "HF_TOKEN", "value": "SECRET"}',
        "'api_key': {'SECRET'}",
        'hf_token: Some("SECRET")',
        r"arguments:\n\tapi_key: SECRET",
        "Authorization:Basic SECRET",
        "Cookie: session=SECRET",
        "Using API key: SECRET1",
        "PGPASSWORD=a;SECRET,SECRET",
        "REPO_PAT=SECRET SLURM_JWT=SECRET DEEPSEEK_KEY=SECRET SSHPASS=SECRET",
        "redis://:SECRET@cache:6379",
        "https://me:a@SECRET@example.invalid/",
        "+ curl -fsS -u me:SECRET https://example.invalid/",
        "curl https://example.invalid/ --user 'me:SECRET'",
        "curl -sume:SECRET example.invalid",
        "docker login -u '$oauthtoken' -p SECRET nvcr.io",
        "helm registry login example.invalid -p='a SECRET'",
        "sshpass -pSECRET ssh n1",
        "| HF_TOKEN | SECRET1 |",
        "│ api_key   │ SECRET1 │",
        "{&quot;api_key&quot;: &quot;a SECRET&quot;}",
        "vllm serve m --api-key SECRET1 SECRET2 SECRET3 --port 1",
        "['--api-key', 'SECRET', 'SECRET2', '--port', '1']",
        "HF_AUTH=SECRET",
        'Authorization: Digest username="me", nc=1, response="SECRET"',
        "GET /weights?X-Amz-Expires=60&X-Amz-Signature=SECRET",
    ],
)
def test_a_secret_is_known_by_its_name(text):
    hidden = redact(text)
    assert "SECRET" not in hidden and HIDDEN in hidden


@pytest.mark.parametrize("secret", ["hf_" + "aB3" * 11, "ghp_" + "x" * 36, "https://me:pass@example.invalid"])
def test_a_secret_is_known_by_its_shape(secret):
    assert redact(f"got {secret} here") in (
        f"got {HIDDEN} here",
        f"got https://{HIDDEN}@example.invalid here",
    )


@pytest.mark.parametrize(
    "text",
    [
        "HF_TOKEN=$HF_TOKEN",
        "api_key=None",
        "OPENAI_API_KEY: EMPTY",
        "api_key=''",
        "'api_key': []",
        "eos_token: '</s>'",
        "max_num_tokens=8192",
        "#token: 12, token usage: 0.4, #new-token: 8192",
        "Invalid token: <|im_end|>",
        "SyntaxError: unexpected token: 'else'",
        "KeyError: 'HF_TOKEN'",
        "Authorization: failed for this model",
        "needs ['HF_TOKEN', 'WANDB_API_KEY']",
        "--hf-token --port 1",
        "HF_TOKEN is not set",
        "HF_TOKEN_PATH=/run/token",
        "if token == 5:",
        "max_prompt_adapter_token=0",
        "------Inter-token Latency------",
        "Time to First Token: 123.45ms",
        "tool_call_token='[TOOL_CALLS]'",
        "Failed to load credentials: timeout",
        "Invalid API key: please check it",
        "HF_TOKEN: (absent) → <hidden>",
        'curl -u "me:$PASSWORD" http://n1:8000/health',
        "curl -s http://n1:8000/health; docker run -u 1000:1000 -p 80:80 nginx",
        "echo $NGC_API_KEY | docker login --password-stdin nvcr.io",
        "| token | logprob1 |",
        "| HF_TOKEN | required |",
        "MODEL_KEY=dsr1-fp8 split_pat=x1y2z3",
        "docker://nginx:1.27@sha256:c4b61360",
        '{"url":"http://n1:8000","owner":"me@example.invalid"}',
    ],
)
def test_what_only_looks_like_a_secret_stays(text):
    assert redact(text) == text


def test_the_name_after_a_secret_stays():
    assert redact("--export=ALL,HF_TOKEN=abc,TP=8") == f"--export=ALL,HF_TOKEN={HIDDEN},TP=8"


def test_what_follows_the_keys_of_an_option_stays():
    assert redact("serve --api-key k1 k2k2k2 org/model-7b") == f"serve --api-key {HIDDEN} org/model-7b"
    assert redact("['--api-key', 'k1', '--port', '1']") == f"['--api-key', {HIDDEN}, '--port', '1']"


def test_names_of_secrets():
    secret = ["PGPASSWORD", "OPENAI_KEY", "HF_TOKEN_READ", "hf-token", "apiKey", "MODAL_TOKEN_ID", "CI_TOKEN"]
    secret += ["MYSQLPWD", "REPO_PAT", "SLURM_JWT", "GCP_CREDS", "SLACK_WEBHOOK"]
    harmless = ["CONFIG_KEY", "tokenizer", "eos_token_id", "MAX_TOKENS", "ssl-keyfile", "TOKEN_BUDGET", "PWD"]
    assert list(filter(is_secret, secret + harmless)) == secret


@given(
    st.lists(st.sampled_from(["HF_TOKEN", "api_key", "=", ": ", " ", ",", "'", '\\"', "[", "]", "x1", "\n"]))
)
def test_hiding_loses_no_line(pieces):
    text = "".join(pieces)
    assert redact(text).count("\n") == text.count("\n")
