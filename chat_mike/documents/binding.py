"""Recording which of a file's pieces are shown together."""

from .passages import MAX_PASSAGE_CHARACTERS
from .pieces import Piece


class Binder:
    """Pieces are bound from the inside out, so that each ends in the largest whole that fits into a passage."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self._characters_before = [0]
        self._title_starts: list[int] = []

    def add(self, piece: Piece) -> None:
        has_same_title = self.pieces and self.pieces[-1]["title"] == piece["title"]
        self._title_starts.append(self._title_starts[-1] if has_same_title else len(self.pieces))
        self._characters_before.append(self._characters_before[-1] + len(piece.get("prefix", " ")) + len(piece["text"]))
        self.pieces.append(piece)

    def share_title(self, first: int, last: int) -> bool:
        return self._title_starts[last] <= first

    def passage_start(self, number: int) -> int:
        return number - self.pieces[number].get("before", 0)

    def passage_end(self, number: int) -> int:
        return number + self.pieces[number].get("after", 0) + 1

    def bind(self, start: int) -> bool:
        """Have all pieces from `start` on shown together, if they fit."""
        end = len(self.pieces)
        if not self._fits(start, end):
            return False
        first = self.passage_start(start) if self._fits(self.passage_start(start), end) else start
        for number in range(start, end):
            self._record(number, first, end)
        return True

    def show_back_to(self, start: int) -> bool:
        """Have the last piece shown with those from `start` on, if they fit."""
        end = len(self.pieces)
        if fits := self._fits(start, end):
            self._record(end - 1, start, end)
        return fits

    def show_onwards(self, number: int, limit: int) -> None:
        """Have one piece shown with the next, and with as many more of those before `limit` as fit."""
        if number + 1 >= limit or not self.share_title(number, number + 1):
            return
        start, end = self.passage_start(number), number + 2
        if not self._fits(start, end):
            start = number
        while end < limit and self._fits(start, end + 1):
            end += 1
        self._record(number, start, end)
        if end < limit:
            self.pieces[number]["continues"] = True

    def _fits(self, start: int, end: int) -> bool:
        length = self._characters_before[end] - self._characters_before[start]
        return length <= MAX_PASSAGE_CHARACTERS and self.share_title(start, end - 1)

    def _record(self, number: int, start: int, end: int) -> None:
        piece = self.pieces[number]
        piece.pop("before", None)
        piece.pop("after", None)
        piece.pop("continues", None)
        if start < number:
            piece["before"] = number - start
        if end > number + 1:
            piece["after"] = end - number - 1
