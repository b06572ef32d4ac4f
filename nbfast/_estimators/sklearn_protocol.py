"""What scikit-learn asks of an estimator, without importing it: it takes ten times as long to load as NumPy."""

import inspect
import reprlib
from functools import cache
from typing import ClassVar, Self, TypeAlias

from .._util.types import Foreign, Unchecked

Request: TypeAlias = bool | str | None

UNCHANGED = "$UNCHANGED$"  # the value of scikit-learn's constant
PRIVATE_HOOKS = {
    "_joint_log_likelihood",
    "_update_class_log_prior",
    "_update_feature_log_prob",
    "_update_mean_variance",
}
METADATA = {"fit": ["sample_weight"], "partial_fit": ["classes", "sample_weight"], "score": ["sample_weight"]}


class _Requests(dict[tuple[str, str], Request]):
    """Aliases by (method, metadata). `sklearn.clone` carries over the attribute that holds them."""

    def __sklearn_clone__(self) -> "_Requests":
        return _Requests(self)

    @property
    def score(self) -> Foreign:
        """What `score` asks for. The default scorer of scikit-learn 1.5 to 1.7 looks for it here."""
        return _routing_of("the estimator", ["score"], self).score


def defaults(estimator_type: type) -> dict[str, Unchecked]:
    """Return the default of each parameter of a class's constructor, sorted by name."""
    return _signature_defaults(estimator_type.__init__)  # type: ignore[misc]


@cache
def _signature_defaults(constructor: Unchecked) -> dict[str, Unchecked]:
    """Inspect a constructor, once."""
    _, *parameters = inspect.signature(constructor).parameters.values()  # without self
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return dict(sorted((parameter.name, parameter.default) for parameter in named))


class SklearnProtocol:
    """Parameters, tags and metadata routing."""

    _estimator_type = "classifier"  # scikit-learn reads this and `_more_tags` up to 1.5, and `__sklearn_tags__` since
    _input_tags: ClassVar[dict[str, bool]] = {}
    _poor_score: ClassVar[bool] = False  # on the Gaussian blobs of scikit-learn's checks

    def __init_subclass__(cls, **options: Unchecked) -> None:
        super().__init_subclass__(**options)
        if overridden := PRIVATE_HOOKS.intersection(vars(cls)):
            hook = min(overridden)
            raise TypeError(
                f"{cls.__name__} overrides {hook}, a private method of scikit-learn's that nbfast would never call. "
                "Override the public methods, or assign fitted attributes after the fit."
            )

    def get_params(self, deep: bool = True) -> dict[str, Unchecked]:
        """Return the constructor's parameters.

        Parameters
        ----------
        deep : bool, default True
            Also list those of any estimator that a subclass takes as a parameter.

        Returns
        -------
        dict

        Examples
        --------
        >>> nbfast.GaussianNB().get_params()
        {'priors': None, 'var_smoothing': 1e-09}
        """
        params = {name: getattr(self, name) for name in defaults(type(self))}
        for name, value in list(params.items()):
            if (
                deep and hasattr(value, "get_params") and not isinstance(value, type)
            ):  # a subclass may hold an estimator
                params |= {f"{name}__{inner}": setting for inner, setting in value.get_params().items()}
        return params

    def set_params(self, **params: Unchecked) -> Self:
        """Change parameters. The next `fit` or `partial_fit` checks them.

        Parameters
        ----------
        **params
            Any of the constructor's parameters.

        Returns
        -------
        self

        Examples
        --------
        >>> nbfast.MultinomialNB().set_params(alpha=0.5)
        MultinomialNB(alpha=0.5)
        """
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

    def _more_tags(self) -> dict[str, Unchecked]:
        """Return the tags in the form that scikit-learn read up to 1.5."""
        return {
            "allow_nan": self._input_tags.get("allow_nan", False),
            "requires_positive_X": self._input_tags.get("positive_only", False),
            "requires_y": True,
            "poor_score": self._poor_score,
        }

    def __sklearn_tags__(self) -> Foreign:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(poor_score=self._poor_score),
            input_tags=InputTags(**self._input_tags),
        )

    def get_metadata_routing(self) -> Foreign:
        """Return the metadata that this estimator asks of scikit-learn's meta-estimators.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest

        Examples
        --------
        >>> nbfast.GaussianNB().get_metadata_routing().fit.requests
        {'sample_weight': None}
        """
        return self._routing(getattr(self, "_metadata_request", {}))

    def set_fit_request(self, *, sample_weight: Request = UNCHANGED) -> Self:
        """Say whether scikit-learn's meta-estimators pass weights to `fit`.

        Parameters
        ----------
        sample_weight : bool, str or None
            True to ask for them, False to decline, a name to take them under, or None to make passing them an error.

        Returns
        -------
        self

        Examples
        --------
        >>> with sklearn.config_context(enable_metadata_routing=True):
        ...     model = nbfast.GaussianNB().set_fit_request(sample_weight=True)
        >>> model.get_metadata_routing().fit.requests
        {'sample_weight': True}
        """
        return self._request("fit", sample_weight=sample_weight)

    def set_score_request(self, *, sample_weight: Request = UNCHANGED) -> Self:
        """Say whether scikit-learn's meta-estimators pass weights to `score`.

        Parameters
        ----------
        sample_weight : bool, str or None
            As in `set_fit_request`.

        Returns
        -------
        self

        Examples
        --------
        >>> with sklearn.config_context(enable_metadata_routing=True):
        ...     model = nbfast.GaussianNB().set_score_request(sample_weight=True)
        >>> model.get_metadata_routing().score.requests
        {'sample_weight': True}
        """
        return self._request("score", sample_weight=sample_weight)

    def _request(self, method: str, **aliases: Request) -> Self:
        """Record what a method asks for."""
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError("Metadata routing is off. Call sklearn.set_config(enable_metadata_routing=True) first.")
        requests = _Requests(getattr(self, "_metadata_request", {}))
        requests.update({(method, name): alias for name, alias in aliases.items() if alias != UNCHANGED})
        self._routing(requests)  # refuses a bad alias
        self._metadata_request = requests
        return self

    def _plain_attributes(self) -> dict[str, Unchecked]:
        """Return the instance's attributes for a pickle, which names no private class."""
        return {name: dict(value) if type(value) is _Requests else value for name, value in vars(self).items()}

    def _set_attributes(self, attributes: dict[str, Unchecked]) -> None:
        """Take back what `_plain_attributes` gave."""
        vars(self).update(attributes)
        if type(attributes.get("_metadata_request")) is dict:
            vars(self)["_metadata_request"] = _Requests(attributes["_metadata_request"])

    def _routing(self, requests: dict[tuple[str, str], Request]) -> Foreign:
        """Return the requests as scikit-learn's own object, which checks them."""
        return _routing_of(type(self).__name__, [method for method in METADATA if hasattr(self, method)], requests)

    def _get_default_requests(self) -> Foreign:
        """Return what scikit-learn 1.5 to 1.7 score by before any request, so that they drop no weights silently."""
        return self._routing({})


def _routing_of(owner: str, methods: list[str], requests: dict[tuple[str, str], Request]) -> Foreign:
    """Return some methods' requests as scikit-learn's own object."""
    from sklearn.utils.metadata_routing import MetadataRequest

    routing = MetadataRequest(owner=owner)
    for method in methods:
        for name in METADATA[method]:
            getattr(routing, method).add_request(param=name, alias=requests.get((method, name)))
    return routing
