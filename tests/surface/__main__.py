"""Record additions to the public surface: `python -m tests.surface`. It never takes a line away."""

from tests.surface import LISTING, PARTS, lines_of, recorded

before = recorded()
after = before.union(*map(lines_of, PARTS))
LISTING.write_text("".join(f"{line}\n" for line in sorted(after)), "utf-8", newline="\n")
print(*sorted(after - before), f"{len(after - before)} lines added.", sep="\n")
