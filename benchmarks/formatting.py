"""Results as text for a terminal, and as Markdown tables for the docs."""

from benchmarks.results import BARE_READ, BY_HAND, FOURFOLD, SKLEARN


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds):
    if seconds < 1e-3:
        return f"{number(seconds * 1e6)} µs"
    return f"{number(seconds * 1e3)} ms"


def goal_text(goal):
    bound = f"{'≥' if goal.at_least else '≤'} {goal.target:g}"
    verdict = "met" if goal.met else "MISSED"
    return f"{goal.name} {number(goal.measured)}{goal.unit} ({bound}) {verdict}"


def row_text(result):
    lines = []
    for name in result.seconds | result.notes:
        time = ratio = ""
        if name in result.seconds:
            time = duration(result.seconds[name])
            if name != FOURFOLD:
                ratio = f"{number(result.seconds[name] / result.seconds[FOURFOLD])}×"
        lines.append(f"{name:<19}{time:>10}{ratio:>10}  {result.notes.get(name, '')}".rstrip())
    lines += verdicts(result)
    return "\n    ".join([f"  {result.name}", *lines])


def verdicts(result):
    return [f"FAILED: {result.failure}"] if result.failure else list(map(goal_text, result.goals))


def summary(results):
    goals = [goal for result in results for goal in result.goals]
    lines = [f"{sum(goal.met for goal in goals)} of {len(goals)} goals met."]
    for result in results:
        if result.failure or not all(goal.met for goal in result.goals):
            lines.append(f"- {result.name}: {'; '.join(verdicts(result))}")
    return "\n".join(lines)


def markdown_table(results):
    rows = list(map(_cells, results))
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    lines = [headings, ["---"] * len(headings), *([row[key] for key in headings] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cells(result):
    def time(name):
        return duration(result.seconds[name]) if name in result.seconds else ""

    fastest = result.fastest_library or ""
    notes = (f"{name} {note}" for name, note in result.notes.items())
    return {
        "Work": result.name,
        "fourfold": time(FOURFOLD),
        "scikit-learn": time(SKLEARN),
        "Fastest other library": fastest and f"{fastest} {time(fastest)}",
        "By hand": time(BY_HAND),
        "Bare read": time(BARE_READ),
        "Measured (goal)": "<br>".join(verdicts(result)),
        "Notes": "<br>".join(notes),
    }
