"""Hides the parts of a text that are not prose: addresses, markup and code."""

import regex

# Stands for each hidden character. It is neither a letter, a space nor punctuation.
HIDDEN = "\ufffc"

_BREAK = regex.compile(r"</?(?:br|p|div|li|h[1-6])\s*/?>", regex.I)
# Every repeat is bounded or ends at the next opening mark, which keeps the time linear.
_MARKUP = regex.compile(
    r"""
      ```(?s:.*?)(?:```|\Z) | `[^`\n]++`
    | <(?P<tag>code|pre|script|style)\b(?s:.*?)(?:</(?P=tag)>|\Z)
    | </?[A-Za-z!?][^<>]*+> | &\#?\w{1,10};
    | \{\{[^{}]*+\}\} | \{[^{}]*+\} | \[/?[a-z]{1,8}(?:=[^\[\]]*+)?\] | (?<=\])\([^()\s]*+\)
    | \b\w++\([^()\n]*+\)
    | \b\w++[ ]?[=!]?=[ ]?(?:"[^"\n]*+"|'[^'\n]*+')
    """,
    regex.VERBOSE,
)
_CHUNK = regex.compile(r"[^\s\ufffc\p{Han}\p{Hiragana}\p{Katakana}，。]+")
_TECHNICAL = regex.compile(
    r"://|\bwww\.|\w@\w|(?<!\w)[#@]\w|\w[_=\\]\w|::|->|^--?[a-z]|^[~.]{0,2}/\w|\w\.[a-z]{2,4}\b|\w\[|\w\.\w++\.\w"
)


def hide_markup(text: str) -> str:
    """A text of the same length. A tag that breaks the line becomes line breaks."""
    text = _BREAK.sub(lambda match: "\n" * len(match[0]), text)
    text = _MARKUP.sub(lambda match: HIDDEN * len(match[0]), text)
    return _CHUNK.sub(lambda match: HIDDEN * len(match[0]) if _TECHNICAL.search(match[0]) else match[0], text)
