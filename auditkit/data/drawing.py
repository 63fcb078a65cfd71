"""An even draw over the classes that the model predicts, so that a rare class is judged as soon as a common one."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from math import ceil

from auditkit.data.source import Row

# The search for a rare class ends after so many rows. Each costs one pass of the model.
_MOST_PREDICTED = 2000
# Without a limit, only so many first documents are drawn evenly.
_WITHOUT_LIMIT = 120


def even_order(
    rows: Iterator[Row],
    classes: Collection[int],
    predict: Callable[[Row], int | None],
    limit: int | None,
    earlier: Sequence[int] = (),
) -> list[Row]:
    """Takes rows from a random order until each class has its share of the limit, and lets the classes take turns.

    A larger limit only appends to a smaller one's draw. A row of no wanted class, or one that `predict` fails on, joins
    the turn that is under way. `earlier` has the rows of a run that is being continued, which stay first even if the
    model's answers vary.
    """
    wanted = limit or _WITHOUT_LIMIT
    places = {index: place for place, index in enumerate(earlier[:wanted])}
    awaited, found, turns = set(places), Counter[int](), []
    for row in islice(rows, _MOST_PREDICTED):
        prediction = predict(row)
        if prediction is not None and prediction in classes:
            turns.append((found[prediction], row))
            found[prediction] += 1
        else:
            turns.append((min(found[each] for each in classes), row))
        awaited.discard(row.index)
        if not awaited and min(found[each] for each in classes) >= ceil(wanted / len(classes)):
            break
    turns.sort(key=lambda turn: (places.get(turn[1].index, len(places)), turn[0]))
    return [row for _, row in turns]
