"""The HTTP service in process, and clients for it."""

from functools import partial

import pytest
from fastapi.testclient import TestClient

from memlab import Assistant
from memlab.adviser.company import TrainingOffice, load_company
from memlab.serve import app as service
from memlab.serve import tokens


@pytest.fixture(scope="session")
def routes():
    """One app for all the tests, since building it takes longer than most of them."""
    return service.create_app(None)


@pytest.fixture
def app(routes, store):
    routes.state.store = store
    routes.state.assistant = partial(Assistant, office=TrainingOffice(load_company()))
    return routes


@pytest.fixture
def bearer(app, store):
    """Makes a client with a new token."""

    def bearer(user="ana", **grants):
        secret, _ = tokens.issue(store, user, **grants)
        return TestClient(app, headers={"Authorization": f"Bearer {secret}"})

    return bearer


@pytest.fixture
def client(bearer):
    return bearer()
