import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """Tests run side by side, and BLAS threads that wait for a busy core slow them severalfold."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def shared():
    """Reference data that may not be redistributed, kept in a folder beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("the reference data are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def homa_file(shared):
    return shared / "reference/mvpa/homa_ir.csv"


@pytest.fixture(scope="session")
def homa(homa_file):
    return pd.read_csv(homa_file, index_col="id")


@pytest.fixture(scope="session")
def expected(shared):
    return json.loads((shared / "reference/mvpa/expected.json").read_text())
