"""`testdata.yaml`, `test_group.yaml` and a test's own YAML file."""

from typing import Annotated, Literal

from pydantic import AliasChoices, AliasPath, BeforeValidator, Field, field_validator

from judgeline.formats.kattis.metadata import Words
from judgeline.formats.settings import Lenient
from judgeline.scoring.points import LARGEST_SCORE

GROUP_FILES = ("test_group.yaml", "testdata.yaml")
LEGACY_SCORING_KEYS = frozenset(
    {"on_reject", "grading", "grader_flags", "accept_score", "reject_score", "range"}
)
NEW_SCORING_KEYS = frozenset({"max_score", "score_aggregation", "require_pass"})
"""Unlike all other keys, these are not inherited."""

Score = Annotated[float, Field(ge=-LARGEST_SCORE, le=LARGEST_SCORE)]
MaxScore = Annotated[float, Field(ge=0, le=LARGEST_SCORE)]
Bound = Annotated[float, Field(allow_inf_nan=True)]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


def _also_under_scoring(name: str, *draft_names: str) -> AliasChoices:
    return AliasChoices(name, *(AliasPath("scoring", draft) for draft in draft_names))


class GroupSettings(Lenient):
    UNUSED = frozenset(
        {"input_validator_flags", "input_validator_args", "static_validator_args", "scoring"}
        | {"static_validation_score", "input_visualizer_args", "output_visualizer_args"}
        | {"full_feedback", "hint", "description"}
    )

    args: Words = ()
    output_validator_args: Words = Field(
        default=(), validation_alias=AliasChoices("output_validator_args", "output_validator_flags")
    )

    on_reject: Literal["break", "continue"] = "break"
    grading: Literal["default", "custom"] = "default"
    grader_flags: Words = ()
    accept_score: Score | None = None
    reject_score: Score = 0
    range: tuple[Bound, Bound] = (float("-inf"), float("inf"))

    max_score: MaxScore | Literal["unbounded"] | None = Field(
        default=None, validation_alias=_also_under_scoring("max_score", "score")
    )
    score_aggregation: Literal["pass-fail", "sum", "min"] | None = Field(
        default=None, validation_alias=_also_under_scoring("score_aggregation", "aggregation")
    )
    require_pass: Names = Field(
        default=(),
        validation_alias=_also_under_scoring("require_pass", "require_pass", "require-pass"),
    )

    @field_validator("range", mode="before")
    @classmethod
    def _two_words(cls, value: object) -> object:
        return value.split() if isinstance(value, str) else value

    def under(self, parent: "GroupSettings") -> "GroupSettings":
        inherited = parent.model_fields_set - self.model_fields_set - NEW_SCORING_KEYS
        keys = inherited & GroupSettings.model_fields.keys()
        return self.model_copy(update={key: getattr(parent, key) for key in keys})
