from typing import Any


def from_options(section: Any, **options: Any) -> Any:
    return section.from_options(**options)


def from_file(section: Any, table: Any, what: str) -> Any:
    return section.from_file(table, what)
