"""Read `published.toml`: what is known of published timings beyond their tables."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

from pydantic import Field

from tuner.cost.timed import Calls
from tuner.io import limits, textfile
from tuner.io.tables import fold
from tuner.space.schema import StrictTable
from tuner.space.workspace import SHIPPED
from tuner.store.calibrations import CALIBRATIONS

FORMAT = 1

Count = Annotated[int, Field(ge=0, le=10**6)]


class _Calls(StrictTable):
    light: Count = 0
    heavy: Count = 0
    scalar_reads: Count = 0


class _File(StrictTable):
    format: int = FORMAT
    operators: dict[str, _Calls] = Field(default_factory=dict)
    credits: dict[str, str] = Field(default_factory=dict)


class Published(NamedTuple):
    operators: Mapping[str, Calls]  # by folded name
    credits: Mapping[str, str]

    def calls(self, operator: str) -> Calls | None:
        return self.operators.get(fold(operator))


def read_published() -> Published:
    """The workspace's entries go over the shipped ones."""
    operators, credits = dict[str, Calls](), dict[str, str]()
    for file in (folder / "published.toml" for folder in (SHIPPED / CALIBRATIONS, CALIBRATIONS)):
        if not file.exists():
            continue
        with textfile.naming(file):
            document = textfile.toml_of(textfile.text_of(textfile.read(file, limits.TOML_BYTES)))
            textfile.check_format(document.get("format", FORMAT), FORMAT)
            own = _File.model_validate(document)
        operators |= {fold(name): Calls(**dict(each)) for name, each in own.operators.items()}
        credits |= own.credits
    return Published(operators, credits)
