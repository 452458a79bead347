"""What is left to scikit-learn."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

# Without scikit-learn, these get an error that says so. Any other name has to stay an
# AttributeError, since tools probe modules with `hasattr`.
NAMES = {
    "ConfusionMatrixDisplay",
    "DetCurveDisplay",
    "DistanceMetric",
    "PrecisionRecallDisplay",
    "PredictionErrorDisplay",
    "RocCurveDisplay",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "check_scoring",
    "cluster",
    "completeness_score",
    "consensus_score",
    "coverage_error",
    "d2_absolute_error_score",
    "d2_pinball_score",
    "d2_tweedie_score",
    "davies_bouldin_score",
    "dcg_score",
    "euclidean_distances",
    "explained_variance_score",
    "fowlkes_mallows_score",
    "get_scorer",
    "get_scorer_names",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "label_ranking_average_precision_score",
    "label_ranking_loss",
    "make_scorer",
    "max_error",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_gamma_deviance",
    "mean_pinball_loss",
    "mean_poisson_deviance",
    "mean_squared_error",
    "mean_squared_log_error",
    "mean_tweedie_deviance",
    "median_absolute_error",
    "mutual_info_score",
    "nan_euclidean_distances",
    "ndcg_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "pairwise",
    "pairwise_distances",
    "pairwise_distances_argmin",
    "pairwise_distances_argmin_min",
    "pairwise_distances_chunked",
    "pairwise_kernels",
    "r2_score",
    "rand_score",
    "root_mean_squared_error",
    "root_mean_squared_log_error",
    "silhouette_samples",
    "silhouette_score",
    "v_measure_score",
}


def is_installed() -> bool:
    return find_spec("sklearn") is not None


def require(name: str) -> None:
    if not is_installed():
        # `from fourfold.metrics import name` would discard the message of an AttributeError.
        raise ModuleNotFoundError(
            f"fourfold.metrics takes {name} from scikit-learn, which is not installed: "
            "pip install scikit-learn",
            name="sklearn",
        )


def metrics(name: str) -> ModuleType:
    """`sklearn.metrics`, for the sake of one name."""
    require(name)
    return import_module("sklearn.metrics")
