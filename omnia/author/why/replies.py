"""The reply to `why`."""

from omnia.knowledge.requests.replies import Reply


class Step(Reply):
    # Always a true statement.
    text: str
    # False where it says that something fails, or stands in the way.
    holds: bool
    # Each is "file:line".
    rule: str | None
    source: str | None
    children: list["Step"]


class Explanation(Reply):
    verdict: str
    proof: Step
    # Some steps were left out, each time with a line that says so.
    cut_short: bool
