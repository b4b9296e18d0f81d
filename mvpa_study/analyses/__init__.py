"""The analyses. Each is settings, a function to a result, and a function from that to panels."""

from typing import Any

from mvpa_study.analyses.method import Method
from mvpa_study.analyses.pattern import PATTERN

METHODS: dict[str, Method[Any]] = {method.kind: method for method in [PATTERN]}
