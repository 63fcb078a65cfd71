"""Objects with scikit-learn's methods: its own estimators, and SetFit's models."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from auditkit.arrays import Floats
from auditkit.errors import InputError
from auditkit.models.base import Model
from auditkit.models.cutting import NO_LIMIT, Cut, TokenCount
from auditkit.models.function import Function
from auditkit.models.given import Given, is_a

# scikit-learn checks its input in every call, which takes as long as a linear model needs for a dozen reviews.
_BATCH_SIZE = 256


def adapt_estimator(given: Given, estimator: Any, method: Function) -> Model[Any]:
    """`method` is the estimator's way from texts to scores."""
    classes = getattr(estimator, "classes_", [])
    if is_a(estimator, "BaseEstimator") and given.settings.batch_size is None:
        given = given.with_settings(batch_size=_BATCH_SIZE)
    if getattr(method, "__name__", None) == "predict":
        # It may return bare labels, and only the probe can tell.
        return given.as_function(method, [str(each) for each in classes])
    if _is_multi_output(classes):
        _check_binary(given, classes)
        return _as_multi_label(given).as_function(_PerLabel(method, classes))
    given = _as_multi_label(given) if _is_multi_label(estimator) else given
    return given.as_function(method, [str(each) for each in classes])


def adapt_setfit(given: Given) -> Model[Any]:
    model = given.thing
    known, names = getattr(model.model_head, "classes_", []), model.labels
    if _is_multi_output(known) or _is_multi_label(model.model_head):
        given = _as_multi_label(given)
    elif len(known):
        # The columns follow the head's classes, which are names, or numbers of the model's labels.
        names = [each if isinstance(each, str) or not names else names[int(each)] for each in known]
    body = model.model_body
    cut = Cut(body.max_seq_length or NO_LIMIT, getattr(body.tokenizer, "truncation_side", None) == "left")
    classes = [str(name) for name in names or ()]
    # A body of static embeddings has a bare tokenizer, and no limit.
    if not callable(body.tokenizer):
        return given.as_function(model.predict_proba, classes)
    return given.as_function(model.predict_proba, classes, cut=cut, count=TokenCount(body.tokenizer))


def _as_multi_label(given: Given) -> Given:
    return given if given.settings.multi_label is not None else given.with_settings(multi_label=True)


def _is_multi_output(classes: Any) -> bool:
    return isinstance(classes, list) and bool(classes) and all(isinstance(each, np.ndarray) for each in classes)


def _check_binary(given: Given, classes: list[Any]) -> None:
    if any(len(each) > 2 for each in classes):
        raise InputError(
            f"{given.name} makes {len(classes)} choices, each among its own classes. Audit one at a time through a "
            "function that returns its probabilities, such as `lambda texts: model.predict_proba(texts)[0]`."
        )


def _is_multi_label(estimator: Any) -> bool:
    """The probe's answers cannot always tell, since independent labels may happen to sum to 1."""
    if is_a(estimator, "Pipeline") and is_a(estimator, "BaseEstimator"):
        return _is_multi_label(estimator[-1])
    if is_a(estimator, "BaseSearchCV"):
        return _is_multi_label(getattr(estimator, "best_estimator_", None))
    if is_a(estimator, "MLPClassifier"):
        return getattr(estimator, "n_outputs_", 1) > 1 and estimator.out_activation_ == "logistic"
    flag = "multitarget" if is_a(estimator, "SetFitHead") else "multilabel_"
    return getattr(estimator, flag, False) is True


@dataclass(frozen=True)
class _PerLabel:
    """Most multi-output estimators list one table per label. It has one column if the label never varied."""

    method: Function
    classes: list[Any]

    def __call__(self, texts: list[Any]) -> Floats:
        tables = self.method(texts)
        if not isinstance(tables, list):
            return tables
        pairs = zip(tables, self.classes, strict=True)
        return np.column_stack([table[:, -1] * (len(known) == 2 or bool(known[0])) for table, known in pairs])
