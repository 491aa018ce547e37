"""kaiki's options: one table of them, and how a message names one."""

from kaiki.options.checks import (
    check_choice,
    conflict,
    refuse_for,
    refuse_together,
    refuse_without,
)
from kaiki.options.settings import Setting
from kaiki.options.table import (
    Criterion,
    FamilyName,
    InferenceOptions,
    Interval,
    Method,
    ModelOptions,
    SelectionOptions,
    StandardErrors,
)

__all__ = [
    "Criterion",
    "FamilyName",
    "InferenceOptions",
    "Interval",
    "Method",
    "ModelOptions",
    "SelectionOptions",
    "Setting",
    "StandardErrors",
    "check_choice",
    "conflict",
    "refuse_for",
    "refuse_together",
    "refuse_without",
]
