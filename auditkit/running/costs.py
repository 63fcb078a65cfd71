"""Passes that were made outside a document's audit, or in an earlier try, still belong in a record."""

from collections import Counter

from auditkit.models.gate import Spending
from auditkit.records.schema import Passes, Record


def spending_of(record: Record) -> Spending:
    return Spending(Counter(record.passes.model_dump()), Counter(record.tokens.model_dump()))


def charged(record: Record, *extras: Spending) -> Record:
    """The record, with those passes and tokens added to its own."""
    total = spending_of(record)
    for extra in extras:
        total.passes.update(extra.passes)
        total.tokens.update(extra.tokens)
    return record.model_copy(update={"passes": Passes(**total.passes), "tokens": Passes(**total.tokens)})
