"""Finding a column by its name or its position."""

import difflib
from collections.abc import Hashable, Sequence
from numbers import Integral

_MOST_LISTED = 12


class ColumnNames:
    """A table's names. Letter case matters only where two differ in nothing else."""

    def __init__(self, names: Sequence[Hashable]) -> None:
        self._names = names
        self._positions = {name: position for position, name in reversed(list(enumerate(names)))}

    def __contains__(self, name: Hashable) -> bool:
        return name in self._positions

    def find(self, key: object) -> int | None:
        """The position of the column with this name, or failing that at this position."""
        if not isinstance(key, Hashable) or isinstance(key, bool):
            return None
        if key in self._positions:
            return self._positions[key]
        count = len(self._names)
        if isinstance(key, Integral):
            return int(key) % count if -count <= int(key) < count else None
        if not isinstance(key, str):
            return None
        folded = key.casefold()
        alike = [
            position
            for position, name in enumerate(self._names)
            if isinstance(name, str) and name.casefold() == folded
        ]
        return alike[0] if len(alike) == 1 else None

    def position(self, key: object, argument: str) -> int:
        """Like `find`, but a miss is an error that names the `argument` and suggests a column."""
        if (found := self.find(key)) is not None:
            return found
        spelled = {str(name).casefold().strip(): name for name in self._names}
        if close := difflib.get_close_matches(str(key).casefold(), spelled, n=1):
            hint = f"did you mean {spelled[close[0]]!r}?"
        else:
            listed = ", ".join(repr(name)[:60] for name in self._names[:_MOST_LISTED])
            hint = f"the columns are {listed}{', ...' * (len(self._names) > _MOST_LISTED)}"
        raise ValueError(f"{argument}={key!r} is not a column; {hint}")
