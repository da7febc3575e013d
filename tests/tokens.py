"""Fake secrets and harmless look-alikes, made at run time so that none is in the repository."""

import base64
import json
import random
import string
import uuid

ALNUM = string.ascii_letters + string.digits
URLSAFE = ALNUM + "-_"
HEX = "0123456789abcdef"
_chance = random.Random(20260105)


def fake_token():
    """A GitHub-shaped token, different on each call."""
    return fake_secrets(_chance)["github"]


def fake_secrets(chance):
    """One of each kind. Those with no shape of their own come with the words that reveal them."""

    def run(length, alphabet=ALNUM):
        return "".join(chance.choices(alphabet, k=length))

    def digits(length):
        return run(length, string.digits)

    def packed(value):
        return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    claims = packed({"sub": digits(10), "iat": 1767571200})
    return {
        "github": f"ghp_{run(36)}",
        "github-oauth": f"gho_{run(36)}",
        "github-fine-grained": f"github_pat_{run(22)}_{run(59)}",
        "gitlab": f"glpat-{run(20)}",
        "aws-id": "AKIA" + run(16, string.ascii_uppercase + "234567"),
        "aws-secret": f"aws_secret_access_key = {run(40, ALNUM + '+/')}",
        "anthropic": f"sk-ant-api03-{run(93, URLSAFE)}AA",
        "openai": f"sk-proj-{run(74, URLSAFE)}T3BlbkFJ{run(74, URLSAFE)}",
        "openrouter": f"sk-or-v1-{run(64, HEX)}",
        "google": f"AIza{run(34, URLSAFE)}{run(1)}",
        "slack": f"xoxb-{digits(12)}-{digits(13)}-{run(24)}",
        "slack-webhook": f"https://hooks.slack.com/services/T{digits(8)}/B{digits(10)}/{run(24)}",
        "stripe": f"sk_live_{run(32)}",
        "stripe-webhook": f"whsec_{run(32)}",
        "sendgrid": f"SG.{run(22)}.{run(43)}",
        "npm": f"npm_{run(36)}",
        "pypi": f"pypi-AgEIcHlwaS5vcmc{run(70, URLSAFE)}",
        "hugging-face": f"hf_{run(34, string.ascii_letters)}",
        "digitalocean": f"dop_v1_{run(64, HEX)}",
        "shopify": f"shpat_{run(32, HEX)}",
        "linear": f"lin_api_{run(40)}",
        "databricks": f"dapi{run(32, HEX)}",
        "doppler": f"dp.pt.{run(43)}",
        "postman": f"PMAK-{run(24, HEX)}-{run(34, HEX)}",
        "grafana": f"glsa_{run(32)}_{run(8, HEX)}",
        "pulumi": f"pul-{run(40, HEX)}",
        "vault": f"hvs.{run(95)}",
        "telegram": f"{digits(10)}:AA{run(33)}",
        "jwt": f"{packed({'alg': 'HS256', 'typ': 'JWT'})}.{claims}.{run(43)}",
        "private-key": f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{run(64)}\n{run(64)}",
        "database-url": f"postgres://shop:{run(18)}@db.internal:5432/shop",
        "bearer": f"Authorization: Bearer {run(40)}",
        "basic": f"Authorization: Basic {base64.b64encode(f'ada:{run(14)}'.encode()).decode()}",
        "variable": f"BILLING_KEY={run(32)}",
        "hex-variable": f"export MAIL_API_KEY={run(32, HEX)}",
        "password": f"the password is {run(7)}7!{run(3)}",
        "password-variable": f"DB_PASSWORD={run(9)}4",
        "stated-token": f"the deploy token is {run(32)}",
    }


def look_alikes(chance):
    def run(length, alphabet=HEX):
        return "".join(chance.choices(alphabet, k=length))

    an_id = uuid.UUID(int=chance.getrandbits(128), version=4)
    return [
        f"Fixed in commit {run(40)}.",
        f"Reverted `{run(7)}` and {run(12)}.",
        f"The key commit is {run(40)}.",
        f"originSessionId: {an_id}",
        f"Idempotency-Key: {an_id}",
        f"CACHE_KEY={run(40)}",
        f"sha256: {run(64)}",
        f"{run(64)}  release.tar.gz",
        f"image: shop@sha256:{run(64)}",
        f"md5 {run(32)}",
        f'"integrity": "sha512-{run(86, ALNUM)}=="',
        f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{run(43, ALNUM)} ada@desk",
        f"The host key is SHA256:{run(43, ALNUM)}",
        f"PUBLIC_KEY={run(44, ALNUM)}",
        f"https://docs.google.com/document/d/1{run(43, ALNUM)}/edit",
        f"https://www.youtube.com/watch?v={run(11, ALNUM)}",
        f"https://github.com/acme/shop/commit/{run(40)}",
        f"The charge was ch_{run(24, ALNUM)}.",
        "export API_KEY=$API_KEY",
        "GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }}",
        'STRIPE_KEY="$(op read op://shop/stripe/key)"',
        "OPENAI_API_KEY=<your-key>",
        "OPENAI_API_KEY=sk-...",
        "API_TOKEN=your_api_token_goes_here",
        "GITHUB_TOKEN=ghp_" + "x" * 36,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "SSH_KEY=~/.ssh/id_ed25519",
        "SIGNING_KEY=/etc/shop/keys/2026/Signing4096.pem",
        'curl -H "Authorization: Bearer $TOKEN" https://api.example.com',
        "Authorization: Bearer YOUR_ACCESS_TOKEN",
        "It uses Bearer authentication/authorization.",
        "the password is in 1Password",
        "The password is stored in the keychain.",
        "The password is base64-encoded.",
        "The password is `DB_PASSWORD` in the environment.",
        "Password: 1Password, under Staging",
        "password = os.environ['DB_PASSWORD']",
        "password: ********",
        "DB_PASSWORD=$DB_PASSWORD",
        "postgres://user:password@localhost:5432/shop",
        "postgres://shop:${DB_PASSWORD}@db.internal/shop",
        "The token is rotated every 90 days.",
        "The API key is in ~/.config/shop/credentials.json.",
        "token = getAccessTokenFromKeychain2()",
        "key: feature-flag-checkout-v2-2026-01-05",
        "max_tokens=4096",
        "Use sk-learn-compatible-estimators-for-this.",
        "Tokens start with `ghp_` or `sk-ant-`.",
        "The file starts with -----BEGIN OPENSSH PRIVATE " + "KEY-----.",
    ]
