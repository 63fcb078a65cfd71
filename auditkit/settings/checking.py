from typing import Any


def from_options(section: Any, **options: Any) -> Any:
    return section.from_options(**options)
