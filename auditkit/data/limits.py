"""The sizes past which input is refused. Each is far above real use."""

# A longer document is skipped. No classifier reads this much: it is about 17,000 English words.
DOCUMENT_CHARACTERS = 100_000
# Counted after a text is cut to the model's length. Memory grows with the square of this number.
DOCUMENT_UNITS = 5_000
# A longer cell of a CSV means that a quotation mark was left open, so the whole file is refused.
CELL_CHARACTERS = 10_000_000
# Both are sizes after unpacking. A workbook's is lower, because its texts are all held in memory.
FILE_BYTES = 4 * 10**9
WORKBOOK_BYTES = 500 * 10**6
# Distinct keys in a list of objects.
COLUMNS = 10_000
