"""The options of every command that reads labels."""

from typing import Annotated

from cyclopts import Parameter

from cracktrace.research.datasets.rules import LabelRules

LabelOptions = Annotated[LabelRules | None, Parameter(name="*", group="Reading labels")]
