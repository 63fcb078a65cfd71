"""Why a document was skipped, left untested or flagged. Each reason has a code, and is worded only here."""

WITHHELD = "(withheld)"


class Reason(str):
    """A sentence that knows its code, so that it can go wherever a sentence can and still be told from free text."""

    code: str
    # What `filled` appends. It may quote the document, so redaction leaves it out.
    detail: str = ""

    def filled(self, **values: object) -> "Reason":
        reason = Reason(self + self.detail.format(**values))
        reason.code = self.code
        return reason


REASONS: dict[str, Reason] = {}


def _define(code: str, sentence: str, detail: str = "") -> Reason:
    reason = REASONS[code] = Reason(sentence)
    reason.code, reason.detail = code, detail
    return reason


# A row that cannot be audited.
EMPTY_TEXT = _define("empty_text", "empty text")
NOT_A_TEXT = _define("not_a_text", "not a text")
BROKEN_CHARACTER = _define("broken_character", "half of a Unicode character in the text")
TOO_MANY_CHARACTERS = _define("too_many_characters", "more than", " {limit:,} characters")
EXTRA_CELLS = _define("extra_cells", "more cells than the header has")
BAD_RATIONALE = _define("bad_rationale", "a rationale that does not fit the text")
NO_WORD_FITS = _define("no_word_fits", "no word fits into the model")
TOO_LONG = _define("too_long", "too long to audit", ": over {limit:,} words and signs")
TOO_SHORT = _define("too_short", "fewer than two words")
BEYOND_LIMIT = _define("beyond_limit", "beyond the limit")
NO_LABEL = _define("no_label", "the model twice gave a reply that is none of its classes", ": {reply!r:.80}")

# A document that an explainer cannot explain.
NO_ATTRIBUTIONS = _define("no_attributions", "the row has no attributions")
EMPTY_EXPLANATION = _define("empty_explanation", "the explanation is empty")
NO_QUOTES = _define("no_quotes", "the model twice gave a reply without a list of quotes", ": {reply!r:.80}")
ALREADY_COUNTERFACTUAL = _define("already_counterfactual", "the model already predicts the counterfactual class")
ELI5_NO_WORDS = _define(
    "eli5_no_words", "eli5 weighs no stop words, single letters or punctuation, and the text has nothing else"
)
ELI5_NO_SAMPLES = _define(
    "eli5_no_samples", "eli5 deletes at least one word from each sample, and no sample kept a word to weigh"
)
ELI5_ONE_CLASS = _define(
    "eli5_one_class", "the model gives all of eli5's samples one class, so its surrogate cannot be fitted"
)
ELI5_CLASS_ABSENT = _define(
    "eli5_class_absent",
    "the model gives none of eli5's samples the explained class, so its surrogate has no weights for it",
)
ELI5_NO_FIT = _define("eli5_no_fit", "the eli5 package cannot fit its surrogate to this text's samples", " ({cause})")

# A document whose stability was not tested.
ATTACK_OFF = _define("attack_off", "not tested: the attack was switched off")
FROM_A_FILE = _define("from_a_file", "not tested: attributions from a file cannot be made for another text")
NOTHING_TO_TRY = _define("nothing_to_try", "not tested: no swap passed the language and prediction constraints")
EDITS_SKIPPED = _define("edits_skipped", "not tested: the explainer skipped every changed text")
SKIPPED_IN_ATTACK = _define("skipped_in_attack", "not tested:", " {reason}")

# A document that got a narrower attack.
NO_SYNONYMS = _define(
    "no_synonyms",
    "No source of synonyms is in the text's language",
    " ({language}), which leaves the other kinds of edit and the seed's noise. "
    "Give a synonym file or a MyThes thesaurus with attack.synonyms.",
)

# An explainer's warnings.
NOT_NORMALISED = _define(
    "not_normalised", "Corrupting every unit does not clearly lower the score, so the weights are not normalised."
)
GROUPED_UNITS = _define(
    "grouped_units", "The budget was too small to order single units", ", so they moved in {groups} groups."
)
NOT_CONVERGED = _define(
    "not_converged",
    "The integrated gradients miss the logit's change",
    " of {change:.3g} by {error:.3g}, so they have not converged. Raise ig.steps.",
)
