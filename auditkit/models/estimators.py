"""Objects with scikit-learn's methods: its own estimators, and SetFit's models."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from auditkit.arrays import Floats
from auditkit.errors import InputError, refusing
from auditkit.models.base import Given, is_a
from auditkit.models.cutting import NO_LIMIT, Cut, TokenCount
from auditkit.models.function import Function, FunctionModel
from auditkit.models.tabular import InTable

# scikit-learn checks its input in every call, which takes as long as a linear model needs for a dozen reviews.
_BATCH_SIZE = 256


def adapt_estimator(given: Given, estimator: Any, method: Function) -> FunctionModel:
    """Return the adapter that calls `method`, with the classes that the estimator knows, if any."""
    classes = getattr(estimator, "classes_", [])
    if is_a(estimator, "BaseEstimator") and given.settings.batch_size is None:
        given = given.with_settings(batch_size=_BATCH_SIZE)
    # `predict` may return bare labels, and only the probe can tell.
    gives_scores = getattr(method, "__name__", None) != "predict"
    if gives_scores and given.settings.multi_label is None and _is_multi_label(estimator):
        given = given.with_settings(multi_label=True)
    if gives_scores and _is_multi_output(estimator):
        if any(len(each) > 2 for each in classes):
            raise InputError(
                f"{given.name} makes {len(classes)} choices, each among its own classes. Audit one at a time through a "
                "function that returns its probabilities, such as `lambda texts: model.predict_proba(texts)[0]`."
            )
        method, classes = partial(_per_label, method, classes), []
    columns = list(getattr(estimator, "feature_names_in_", ()))
    if given.layout and (given.layout.types or columns):
        method = InTable(method, given.layout, columns)
    return FunctionModel(given, method, classes)


def load_setfit(place: str, given: Given) -> Any:
    """Load a SetFit model from a folder, or from the hub if the user trusts it."""
    trust_remote_code = given.settings.trust_remote_code
    if not Path(given.name).expanduser().is_dir() and not trust_remote_code:
        raise InputError(
            f"The head of the SetFit model {given.name} is a pickle, and loading it runs its code on this machine. "
            "If you trust it, add --set model.trust_remote_code=true."
        )
    with refusing(f"{given.name} is a SetFit model", "It needs: pip install setfit", ImportError):
        from setfit import SetFitModel
    from auditkit.acceleration import choose_device

    device = str(choose_device(given.settings.device))
    return SetFitModel.from_pretrained(place, device=device, trust_remote_code=trust_remote_code)


def adapt_setfit(given: Given) -> FunctionModel:
    """Return the adapter for a SetFit model, with its labels and its body's length limit."""
    model = given.thing
    head, body, names = model.model_head, model.model_body, model.labels or []
    if not _is_multi_label(head) and hasattr(head, "classes_"):
        # The columns follow the head's classes, which are names, or numbers of the model's labels.
        names = [each if isinstance(each, str) or not names else names[int(each)] for each in head.classes_]
    if given.settings.multi_label is None and _is_multi_label(head):
        given = given.with_settings(multi_label=True)
    # A body of static embeddings has a bare tokenizer, and no limit.
    if not callable(body.tokenizer):
        return FunctionModel(given, model.predict_proba, names)
    cut = Cut(body.max_seq_length or NO_LIMIT, getattr(body.tokenizer, "truncation_side", None) == "left")
    return FunctionModel(given, model.predict_proba, names, cut, TokenCount(body.tokenizer))


def _is_multi_output(estimator: Any) -> bool:
    """Return whether it has an array of classes for each of several outputs."""
    classes = getattr(estimator, "classes_", None)
    return isinstance(classes, list) and bool(classes) and all(isinstance(each, np.ndarray) for each in classes)


def _is_multi_label(estimator: Any) -> bool:
    """Return whether its labels are independent. The probe cannot always tell, since they may happen to sum to 1."""
    if is_a(estimator, "Pipeline") and is_a(estimator, "BaseEstimator"):
        return _is_multi_label(estimator[-1])
    if is_a(estimator, "BaseSearchCV"):
        return _is_multi_label(getattr(estimator, "best_estimator_", None))
    if is_a(estimator, "MLPClassifier"):
        return getattr(estimator, "n_outputs_", 1) > 1 and estimator.out_activation_ == "logistic"
    flag = "multitarget" if is_a(estimator, "SetFitHead") else "multilabel_"
    return getattr(estimator, flag, False) is True or _is_multi_output(estimator)


def _per_label(method: Function, classes: list[Any], texts: list[Any]) -> Floats:
    """Most multi-output estimators list one table per label. It has one column if the label never varied."""
    tables = method(texts)
    if not isinstance(tables, list):
        return tables
    pairs = zip(tables, classes, strict=True)
    return np.column_stack([table[:, -1] * (len(known) == 2 or bool(known[0])) for table, known in pairs])
