"""What a run found, in a form that can be saved as JSON."""

from dataclasses import dataclass, field

FOURFOLD = "fourfold"
SKLEARN = "scikit-learn"
BY_HAND = "by hand"
BARE_READ = "bare read"


@dataclass
class Goal:
    name: str
    measured: float
    target: float
    at_least: bool = False
    unit: str = "×"

    @property
    def met(self):
        return self.measured >= self.target if self.at_least else self.measured <= self.target


@dataclass
class Result:
    name: str
    seconds: dict[str, float] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    fastest_library: str | None = None
    goals: list[Goal] = field(default_factory=list)
    failure: str | None = None
