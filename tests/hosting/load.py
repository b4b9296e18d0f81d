"""Many users at once, each going from upload to download with data of their own."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mvpa_core import fit_pls
from mvpa_study.example import OUTCOME, simulate_cohort
from tests.hosting.client import Client


def crowd(server, n_users, *, n_rows, **fields):
    """Return the clients. Raises if any gets an error, or numbers that are not their own."""
    cohorts = [
        simulate_cohort(n_rows, rng=user)[0].select_dtypes("number").dropna()
        for user in range(n_users)
    ]
    files = [cohort.to_csv(index=False).encode() for cohort in cohorts]

    def visit(content):
        client = Client(server)
        client.upload("cohort.csv", content)
        client.open_tab("/")
        client.open_tab("/pattern")
        client.set_roles(OUTCOME)
        client.start(**fields)
        while client.ask()[0]:
            client.open_tab("/preprocess")
        client.open_tab("/report")
        return client, client.pattern()

    with ThreadPoolExecutor(n_users) as threads:
        visits = list(threads.map(visit, files))
    for cohort, (_, pattern) in zip(cohorts, visits, strict=True):
        X, y = cohort.drop(columns=OUTCOME), cohort[OUTCOME]
        shown = pattern["Unadjusted: All rows"][: X.shape[1]].astype(float)
        own = (fit_pls(X, y, count).target.selectivity_fraction for count in range(1, 21))
        assert any(np.allclose(shown, each, atol=1e-9) for each in own)
    return [client for client, _ in visits]
