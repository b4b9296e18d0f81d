"""The analyses. Each is settings, a function to a result, and a function from that to panels."""

from typing import Any

from mvpa_study.analyses.inspect import INSPECT
from mvpa_study.analyses.method import Method
from mvpa_study.analyses.pattern import PATTERN

_ALL: list[Method[Any]] = [
    INSPECT,
    PATTERN,
]
METHODS = {method.kind: method for method in _ALL}
