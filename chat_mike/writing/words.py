"""A text as the check reads it: words, of which some must be copied exactly."""

import re
import unicodedata

from Stemmer import Stemmer

SMALL_WORDS = re.compile(
    "an?|the|this|that|these|those|i|me|my|we|our|you|your|he|him|his|she|her|it|its|they|them|their|there|is|are|was"
    "|were|be|been|being|do|does|did|has|have|had|can|could|will|would|and|but|so|also|as|at|by|for|from|in|into|of|on"
    "|to|with|what|when|where|which|who|why|how|yes|yeah|no|not|well|oh"
)
PLAIN_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"- ")
CONTRACTION = re.compile(r"(?i)(?<=\w)'(s|m|re|ve|ll|d)\b")
NEGATIVE_CONTRACTION = re.compile(r"(?i)\b(?:(can)(?:not|'t)|(\w+)n't)\b")
# All that stands between spaces is a word, but for its punctuation. The mark in 5" belongs to the word.
WORD = re.compile(r"""[("']*+(\d[\d./]*["']|\S*[^\s()"'.,;:!?–-])\S*""")
PLAIN = re.compile(r"(?!.*[a-z][A-Z])[a-zA-Z']+(-[a-zA-Z']+)*")
NUMBER = re.compile(
    r"(?i).*\d.*|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundred|thousand|[a-z]+illion"
    "|(twen|thir|four|for|fif|six|seven|eigh|nine)(teen|ty)|dozen|half|quarter|once|twice"
)


class Text:
    """`Text("It can't exceed <5 µm.").words == ["It", "can", "not", "exceed", "<5", "µm"]`"""

    def __init__(self, text: str) -> None:
        text = " ".join(unicodedata.normalize("NFC", text).translate(PLAIN_PUNCTUATION).split())
        self.text = NEGATIVE_CONTRACTION.sub(r"\1\2 not", CONTRACTION.sub("", text))
        written = [word[1] for word in map(WORD.fullmatch, self.text.split()) if word]
        self.words = [part for word in written for part in (word.split("-") if PLAIN.fullmatch(word) else [word])]
        self.stems: list[str] = Stemmer("english").stemWords(map(str.lower, self.words))
        pairs = zip(self.words, self.stems, strict=True)
        self.meaningful = [(word, stem) for word, stem in pairs if not SMALL_WORDS.fullmatch(word.lower())]
        self.content = {stem for _, stem in self.meaningful}
        self.numbers = {word.lower() for word in self.words if NUMBER.fullmatch(word)}
        self.literals = {word for word in self.words if not PLAIN.fullmatch(word)}  # E41, <5, Łódź, readOnly
        self.names = {stem for word, stem in self.meaningful if word[0].isupper()}

    def quantities(self) -> list[tuple[str, str, str]]:
        """List each number between the meaningful words around it in its clause, as in ("within", "30", "day")."""
        clauses = [[("", ""), *Text(clause).meaningful, ("", "")] for clause in re.split("[.,;:] ", self.text)]
        return [
            (label, number.lower(), unit.removesuffix("s"))  # A unit keeps its case: mW is not MW.
            for words in clauses
            for (_, label), (number, _), (unit, _) in zip(words, words[1:], words[2:], strict=False)
            if NUMBER.fullmatch(number)
        ]
