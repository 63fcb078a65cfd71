"""The sizes past which input is refused. Each is far above real use."""

# A longer document is skipped. No classifier reads this much: it is about 17,000 English words.
DOCUMENT_CHARACTERS = 100_000
# Counted after a text is cut to the model's length. Memory grows with the square of this number.
DOCUMENT_UNITS = 5_000
# A longer cell, line or JSON string means that the file is not what it seems, so the whole file is refused.
CELL_CHARACTERS = 10_000_000
# On disk, and again after unpacking.
FILE_BYTES = 4 * 10**9
# Unpacked. Lower, because a workbook's texts are all held in memory.
WORKBOOK_BYTES = 500 * 10**6
JSON_DEPTH = 64
# Distinct keys in a list of objects.
COLUMNS = 10_000
