"""What the code for Dask and for Spark is given."""

from typing import Any, NamedTuple

from .fields import needed_places
from .request import Request

ONLY_FRAME = "The dataframe"


class Frame(NamedTuple):
    """A cluster's dataframe, with the columns to read from it and what messages call it."""

    data: Any
    request: Request
    name: str

    def places(self) -> list[int]:
        return needed_places(list(self.data.columns), self.request, self.name)

    def without_data(self) -> Frame:
        """For the workers, to which a dataframe cannot be sent."""
        return self._replace(data=None)

    def partition_name(self, number: int) -> str:
        return f"Partition {number}" + ("" if self.name == ONLY_FRAME else f" of {self.name}")
