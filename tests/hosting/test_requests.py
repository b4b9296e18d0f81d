"""Which requests the server refuses, and the headers of those that it answers."""

import pytest
import requests

from tests.hosting.client import Client, Refused


def test_other_sites_are_refused_and_headers_keep_data_private(serve):
    client = Client(server := serve(workers=1))
    page = client.get("")
    assert {"HttpOnly", "SameSite=Lax"} <= set(page.headers["Set-Cookie"].split("; "))
    assert (
        "default-src 'none'; script-src 'self' 'sha256-" in page.headers["Content-Security-Policy"]
    )
    assert client.get("study-file/whole").headers["Cache-Control"] == "no-store"
    foreign = [{"Origin": "http://other.test"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
    for path in ["upload", "_dash-update-component", "report-file/docx"]:
        for headers in foreign:
            assert client.http.post(server.url + path, b"a,b", headers=headers).status_code == 403
    # Nobody has said that there is a proxy, so its headers mean nothing.
    claims = {"X-Forwarded-Proto": "https", "X-User": "ann"}
    assert "Secure" not in client.http.get(server.url, headers=claims).headers["Set-Cookie"]
    assert Client(server, **claims).study["id"] != Client(server, **claims).study["id"]


def test_a_trusted_proxy_makes_the_cookie_secure(serve):
    server = serve(workers=1, trusted_proxy="127.0.0.0/8")
    with requests.Session() as http:
        http.trust_env = False
        cookie = http.get(server.url, headers={"X-Forwarded-Proto": "https"}).headers["Set-Cookie"]
    assert "Secure" in cookie.split("; ")


def test_an_identity_header_counts_only_from_the_proxy(serve):
    server = serve(workers=1, trusted_proxy="192.0.2.1", identity_header="X-User")
    with pytest.raises(Refused, match="institution’s sign-in"):
        Client(server, **{"X-User": "ann"})
    with requests.Session() as http:
        http.trust_env = False
        assert http.get(server.url + "health").text == "ok"
