"""A rule on top of an estimator, which turns its probabilities into actions."""

import copyreg
from collections.abc import Mapping, Sequence
from functools import wraps
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._drift.report import Drift
from .._input import parameters as check
from .._input.classes import label_type, plain
from .._input.column import objects
from .._input.labels import encode_labels
from .._input.libraries import is_instance
from .._model.saving import File, write_to
from .._plan.plan import Plan
from .._plan.rule import ActionRule
from .._serving.explanation import Explanation
from .._serving.explanations import Explanations
from .._util.types import Array, Foreign, Label, Labels, Row, TableLike, Unchecked, Weights
from .base import AnyEstimator, NaiveBayes, accuracy, pairing
from .decision_rules import action_rule
from .exporting import Exporting
from .sklearn_protocol import SklearnProtocol

RULE_PARAMETERS = "costs", "thresholds", "otherwise"


class Shared:  # in place of a `__getattr__`, which would slow `predict_one` down
    """The estimator's own attribute or method. It speaks of the likeliest label, which may not be the action."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, decision: "Decision | None", owner: type | None = None) -> Foreign:
        return self if decision is None else getattr(decision.estimator, self.name)


class PassedOn(Shared):
    """The estimator's method for learning on. It returns the `Decision`, so that a chained call keeps the rule."""

    def __get__(self, decision: "Decision | None", owner: type | None = None) -> Foreign:
        if decision is None:
            return self
        method = super().__get__(decision, owner)

        @wraps(method)
        def passed_on(*arguments: Unchecked, **options: Unchecked) -> "Decision":
            """Change the estimator."""
            method(*arguments, **options)
            return decision

        return passed_on


class Decision(_core.Decider, Exporting, SklearnProtocol):
    """Chooses an action from an estimator's probabilities, by costs or by thresholds.

    It holds the estimator itself, and so follows its later learning. The estimator's `classes_` and its methods for
    probabilities and for learning on are available here too.

    Parameters
    ----------
    estimator : one of nbfast's eight estimators
        Fitted or not. In scikit-learn's `FrozenEstimator`, it is never fitted again.
    costs : array-like of shape (classes, actions) or dict of dicts, optional
        `costs[truth][action]`. The least expected cost wins. What a dict leaves out costs 0 if right, and 1 if wrong.
    thresholds : float or dict, optional
        The least probability of every label, or of those that a dict names. The likeliest named label that reaches its
        threshold wins, else the likeliest label that is not named, else `otherwise`.
    otherwise : any one value, optional
        The answer where no label will do. With `costs`, it is one more action, after the classes.

    Examples
    --------
    >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["ham", "spam"])
    >>> nbfast.Decision(model, thresholds=0.9, otherwise="ask").predict([[0, 1], [0, 3]]).tolist()
    ['ask', 'spam']
    """

    classes_ = Shared()
    n_features_in_ = Shared()
    feature_names_in_ = Shared()
    predict_proba = Shared()
    predict_log_proba = Shared()
    predict_proba_one = Shared()
    predict_top = Shared()
    partial_fit = PassedOn()
    learn_one = PassedOn()
    unlearn_one = PassedOn()
    unlearn = PassedOn()
    decay = PassedOn()

    def __init__(
        self,
        estimator: AnyEstimator,
        *,
        costs: ArrayLike | Mapping[Label, Mapping[Label, float]] | None = None,
        thresholds: float | Mapping[Label, float] | None = None,
        otherwise: Label = None,
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.thresholds = thresholds
        self.otherwise = otherwise

    def fit(self, X: TableLike, y: Labels, sample_weight: Weights = None) -> Self:
        """Fit the estimator in place. The rule is checked against the labels first.

        Parameters
        ----------
        X, y, sample_weight
            As in the estimator's `fit`.

        Returns
        -------
        self

        Examples
        --------
        >>> decision = nbfast.Decision(nbfast.MultinomialNB(), costs={"ham": {"spam": 9}})
        >>> decision.fit([[3, 0], [0, 3]], ["ham", "spam"]).predict_one([0, 1])
        'ham'
        """
        estimator = self._checked_estimator()
        if estimator is self.estimator:
            self._rule_for(plain(encode_labels(y)[0]))
            estimator.fit(X, y, sample_weight)
        else:  # it is frozen
            self._rule_for(plain(estimator.classes_))
        return self

    def predict(self, X: TableLike) -> Array:
        """Choose an action for each row.

        Parameters
        ----------
        X : matrix, table or texts
            The rows, in any container that the estimator takes.

        Returns
        -------
        array of shape (rows,)
            It holds objects if `otherwise` differs in type from the labels.

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["ham", "spam"])
        >>> nbfast.Decision(model, thresholds={"spam": 0.9}).predict([[0, 1], [0, 3]]).tolist()
        ['ham', 'spam']
        """

        def decide(scorer: _core.Scorer, rows: TableLike) -> tuple[_core.DecisionRule, Array, Array]:
            """Return the rule for a scorer's classes, those classes, and the position of each row's action."""
            rule = self._rule_for(scorer.labels)
            return rule, scorer.plan.classes, scorer.source.end(scorer, rows, rule)

        rule, actions, positions = self._checked_estimator()._serve_batch(X, decide)
        if len(rule.actions) > len(actions):
            is_alike = label_type(np.array(rule.actions[-1:])) == label_type(actions)
            is_alike &= (actions.dtype.kind == "b") == isinstance(rule.actions[-1], bool | np.bool_)
            actions = np.concatenate([actions, rule.actions[-1:]]) if is_alike else objects(rule.actions)
        return actions.take(positions)

    def explain(self, x: Row, against: Label = None, *, label: Label = None) -> Explanation:
        """Say what speaks for one row's action. Where that is `otherwise`, explain the likeliest label.

        Parameters
        ----------
        x, against, label
            As in the estimator's `explain`, but `label` is the action by default.

        Returns
        -------
        Explanation
            Its log-odds are negative if another class is likelier.

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["ham", "spam"])
        >>> why = nbfast.Decision(model, thresholds={"spam": 0.1}).explain([2, 1])
        >>> why.label, round(why.log_odds, 2)
        ('spam', -1.39)
        """
        return self._checked_estimator()._serve_row(
            lambda scorer: scorer.source.explain(scorer, x, self._pairing(scorer.labels, label, against))
        )

    def explain_many(self, X: TableLike, against: Label = None, *, label: Label = None) -> Explanations:
        """Say what speaks for each row's action.

        Parameters
        ----------
        X, against, label
            As in the estimator's `explain_many`, but `label` is each row's action by default.

        Returns
        -------
        Explanations

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["ham", "spam"])
        >>> nbfast.Decision(model, thresholds={"spam": 0.1}).explain_many([[2, 1], [3, 0]]).labels.tolist()
        ['spam', 'ham']
        """
        return self._checked_estimator()._serve_batch(
            X,
            lambda scorer, rows: scorer.source.explain_many(scorer, rows, self._pairing(scorer.labels, label, against)),
        )

    def score(self, X: TableLike, y: Labels, sample_weight: Weights = None) -> float:
        """Measure the share of rows whose action is their label. `otherwise` counts as wrong.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.

        Returns
        -------
        float

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["ham", "spam"])
        >>> nbfast.Decision(model, thresholds={"spam": 0.9}).score([[0, 1], [0, 3]], ["spam", "spam"])
        0.5
        """
        return accuracy(self.predict(X), self.classes_, X, y, sample_weight)

    def drift(self, X: TableLike) -> Drift:
        """Say how rows differ from those that the estimator has learnt.

        Parameters
        ----------
        X : matrix, table or texts
            As in the estimator's `drift`.

        Returns
        -------
        Drift

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["ham", "spam"])
        >>> nbfast.Decision(model, thresholds={"spam": 0.9}).drift([[1, 1]]).drifted
        []
        """
        return self._checked_estimator().drift(X)

    def save(self, path: File) -> None:
        """Write the rule and its fitted estimator as one model file, for `nbfast.load`.

        Parameters
        ----------
        path : str, path-like or binary file object

        Returns
        -------
        None

        Examples
        --------
        >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["ham", "spam"])
        >>> nbfast.Decision(model, thresholds={"spam": 0.9}).save("decision.nbfast")
        >>> nbfast.load("decision.nbfast")
        Decision(estimator=MultinomialNB(), thresholds={'spam': 0.9})
        """
        estimator = self._checked_estimator()
        self._rule_for(plain(estimator.classes_))
        write_to(path, estimator._to_bytes({name: getattr(self, name) for name in RULE_PARAMETERS}))

    def _exported(self) -> tuple[Plan, ActionRule]:
        plan, _ = self._checked_estimator()._exported()
        return plan, action_rule(plan.labels, self.costs, self.thresholds, self.otherwise)

    def _checked_estimator(self) -> AnyEstimator:
        """Return the estimator, which must be one of nbfast's, out of any `FrozenEstimator`."""
        estimator: Unchecked = self.estimator
        if is_instance(estimator, "sklearn.frozen", "FrozenEstimator"):
            estimator = estimator.estimator
        if not isinstance(estimator, NaiveBayes):
            raise check.invalid("estimator", "one of nbfast's eight estimators", self.estimator)
        return estimator

    def _rule_for(self, labels: Sequence[Label]) -> _core.DecisionRule:
        """Return the compiled rule for a model's labels. It is kept until they or a parameter change."""
        rule = self._rule
        if rule is None or rule.labels != tuple(labels):
            rule = _core.DecisionRule(labels, *action_rule(labels, self.costs, self.thresholds, self.otherwise))
            self._keep(self._checked_estimator(), rule)
        return rule

    def _pairing(self, labels: Sequence[Label], label: Label, against: Label) -> _core.Contests:
        """Return what chooses the two classes of each row's explanation."""
        return pairing(labels, label, against, self._rule_for(labels))

    def _decide_row(self, x: Row) -> Label:
        """Choose the action for a row that the compiled `predict_one` did not take."""
        chances = self._checked_estimator().predict_proba_one(x)
        return self._rule_for(tuple(chances)).decide(list(chances.values()))

    def __setattr__(self, name: str, value: Unchecked) -> None:
        super().__setattr__(name, value)
        self._keep(None, None)

    def __sklearn_is_fitted__(self) -> bool:
        return self._checked_estimator().__sklearn_is_fitted__()

    def __sklearn_tags__(self) -> Foreign:
        return self._checked_estimator().__sklearn_tags__()

    def __reduce__(self) -> tuple[object, ...]:
        return copyreg.__newobj__, (type(self),), self._plain_attributes()  # type: ignore[attr-defined]

    def __setstate__(self, state: dict[str, Unchecked]) -> None:
        self._set_attributes(state)
