import pytest

from mvpa_study.example import simulate_cohort
from tests.browser.driver import Server
from tests.hosting.client import Client


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(*command, **settings):
        servers.append(Server(tmp_path, *command, **settings))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def ready():
    """Gives a new user of a server, with data and roles."""
    content = simulate_cohort()[0].to_csv(index=False).encode()

    def new_user(server, **headers):
        client = Client(server, **headers)
        client.upload("cohort.csv", content)
        client.set_roles("HOMA-IR")
        return client

    return new_user
