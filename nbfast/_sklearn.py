"""What scikit-learn asks of an estimator, without importing it: it takes ten times as long to load as NumPy."""

import inspect
import os
import reprlib
import sys
import warnings
from functools import cache
from typing import Any, ClassVar, Self

UNCHANGED = "$UNCHANGED$"  # the value of scikit-learn's constant
PRIVATE_HOOKS = {
    "_joint_log_likelihood",
    "_update_class_log_prior",
    "_update_feature_log_prob",
    "_update_mean_variance",
}
METADATA = {"fit": ["sample_weight"], "partial_fit": ["classes", "sample_weight"], "score": ["sample_weight"]}


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`. Where scikit-learn is loaded, its own `NotFittedError` catches this too."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted_error, self.args


class DataConversionWarning(UserWarning):
    """Input was reshaped."""


@cache
def _joined(ours: type, theirs: type) -> type:
    return type(ours.__name__, (ours, theirs), {"__module__": ours.__module__})


def also_sklearns(ours: type) -> Any:
    """The class, deriving from scikit-learn's of the same name as well if that is loaded."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), ours.__name__, None)
    return ours if theirs is None else _joined(ours, theirs)


def not_fitted_error(message: str) -> NotFittedError:
    error: NotFittedError = also_sklearns(NotFittedError)(message)
    return error


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


class _Requests(dict[tuple[str, str], bool | str | None]):
    """Aliases by (method, metadata). `sklearn.clone` carries over the attribute that holds them."""

    def __sklearn_clone__(self) -> "_Requests":
        return _Requests(self)


def defaults(estimator_type: Any) -> dict[str, Any]:
    return _signature_defaults(estimator_type.__init__)


@cache
def _signature_defaults(constructor: Any) -> dict[str, Any]:
    parameters = inspect.signature(constructor).parameters.values()
    return dict(
        sorted((p.name, p.default) for p in list(parameters)[1:] if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    )


class SklearnProtocol:
    """Parameters, tags and metadata routing."""

    _estimator_type = "classifier"  # scikit-learn reads this and `_more_tags` up to 1.5, and `__sklearn_tags__` since
    _input_tags: ClassVar[dict[str, bool]] = {}
    _poor_score: ClassVar[bool] = False  # on the Gaussian blobs of scikit-learn's checks

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for hook in PRIVATE_HOOKS.intersection(vars(cls)):
            raise TypeError(
                f"{cls.__name__} overrides {hook}, a private method of scikit-learn's that nbfast would never call. "
                "Override the public methods, or assign fitted attributes after the fit."
            )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's parameters, by name."""
        params = {name: getattr(self, name) for name in defaults(type(self))}
        for name, value in list(params.items()) if deep else []:
            if hasattr(value, "get_params") and not isinstance(value, type):  # a subclass may hold an estimator
                params |= {f"{name}__{inner}": setting for inner, setting in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change parameters. The next `fit` or `partial_fit` checks them."""
        valid = list(defaults(type(self)))
        for name in params:
            if name.partition("__")[0] not in valid:
                raise ValueError(f"Invalid parameter {name!r} for estimator {self!r}. Valid parameters are: {valid}.")
        for name in sorted(params):
            outer, _, inner = name.partition("__")
            if inner:
                getattr(self, outer).set_params(**{inner: params[name]})
            else:
                setattr(self, name, params[name])
        return self

    def __repr__(self) -> str:
        usual = defaults(type(self))
        shown = {name: reprlib.repr(value) for name, value in self.get_params(deep=False).items()}
        changed = (f"{name}={text}" for name, text in shown.items() if text != reprlib.repr(usual[name]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def _more_tags(self) -> dict[str, Any]:
        return {
            "allow_nan": self._input_tags.get("allow_nan", False),
            "requires_positive_X": self._input_tags.get("positive_only", False),
            "requires_y": True,
            "poor_score": self._poor_score,
        }

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(poor_score=self._poor_score),
            input_tags=InputTags(**self._input_tags),
        )

    def get_metadata_routing(self) -> Any:
        """The metadata that this estimator asks of scikit-learn's meta-estimators."""
        return self._routing(getattr(self, "_metadata_request", {}))

    def set_fit_request(self, *, sample_weight: bool | str | None = UNCHANGED) -> Self:
        """Say whether, or under which name, meta-estimators pass weights to `fit`."""
        return self._request("fit", sample_weight=sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None = UNCHANGED) -> Self:
        """Say whether, or under which name, meta-estimators pass weights to `score`."""
        return self._request("score", sample_weight=sample_weight)

    def _request(self, method: str, **aliases: bool | str | None) -> Self:
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError("Metadata routing is off. Call sklearn.set_config(enable_metadata_routing=True) first.")
        requests = _Requests(getattr(self, "_metadata_request", {}))
        requests.update({(method, name): alias for name, alias in aliases.items() if alias != UNCHANGED})
        self._routing(requests)  # refuses a bad alias
        self._metadata_request = requests
        return self

    def _routing(self, requests: dict[tuple[str, str], bool | str | None]) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        routing = MetadataRequest(owner=type(self).__name__)
        for method, names in METADATA.items():
            for name in names if hasattr(self, method) else []:
                getattr(routing, method).add_request(param=name, alias=requests.get((method, name)))
        return routing
