"""Time ten principal components and their scores beside scikit-learn's default, on one core.

python -m benchmarks.pca_speed
"""

from functools import partial

from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.timing import machine, print_header, print_row, side_by_side
from benchmarks.validation_speed import collinear_data
from mvpa_core import pca

if __name__ == "__main__":
    print(machine())
    print_header("Rows × columns", "Scaling", "Ours (s)", "scikit-learn (s)", "Times as fast")
    with threadpool_limits(1):
        for n_rows, n_columns in [(836, 55), (100_000, 250), (200, 20_000)]:
            X = collinear_data(n_rows, n_columns)[0]
            for standardize in (True, False):
                peer = make_pipeline(StandardScaler(), PCA(10)) if standardize else PCA(10)
                ours = partial(pca, X, standardize=standardize, n_components=10)
                calls = [ours, partial(peer.fit_transform, X)]
                a, b = side_by_side(calls, repeats=7 if X.size > 1e5 else 101)
                scaling = "Standardized" if standardize else "Centred"
                size = f"{n_rows:,} × {n_columns:,}"
                print_row(size, scaling, f"{a:.4f}", f"{b:.4f}", f"{b / a:.2f}")
