"""English wording that shows what a piece of text depends on."""

import re

# A sentence that opens so makes the one before it untrue alone.
QUALIFIES = re.compile(r"(?:However|But|Instead|Otherwise|Except|Unless|If not|Or|Alternatively|Failing that)\b")
# One that opens so cannot be understood without the one before it.
LEANS_BACK = re.compile(
    rf"{QUALIFIES.pattern}|(?:This|That|These|Those|Such|Then|So|Thus|Hence|Therefore|[\w ]{{2,20}}, (?:this|these)"
    r"|If so|If (?:it|they) (?:is|are|do|does)|In (?:that|this|which) case|In other words|As a result|Doing so"
    r"|For (?:example|instance|this reason)|To do (?:so|this)|The (?:former|latter)|(?:After|Above|Below) that)\b"
)
# A sentence leads into a list or table even without a colon.
ANNOUNCES = re.compile(r"(?i)\b(?:following|follows|below|these|steps)\b")
# A heading turns round the sense of what stands under it.
RESTRICTS = re.compile(
    r"(?i)\b(?:not|no|never|\w+n['’]ts?|cannot|avoid|banned|forbidden|prohibited|disallowed|exclu(?:ded|sions?)"
    r"|unsupported|incompatible|ineligible|non-\w+|deprecated|discontinued|removed|myths?|only)\b|\[(?:Note:|unread) "
)
# An answer would be false to its question put the other way round.
YES_OR_NO = re.compile(r"(?i)(?:yes|no|nope|sure|maybe|never|not \w+|of course|it depends)\s*[.,!;:—–-]")
