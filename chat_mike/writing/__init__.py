"""What another model may do for the assistant: word a reply, or judge which passage answers. See docs/writers.md.

The package may import `modeling_mike`, and nothing else of `chat_mike`. Quoting needs only the standard library: the
rest is imported when a writer or a judge is chosen.
"""

from .judging import Judging, Verdict
from .seam import QUOTATION, Judge, Passage, Writer, WriterError
from .writing import Writing, Written

__all__ = ["QUOTATION", "Judge", "Judging", "Passage", "Verdict", "Writer", "WriterError", "Writing", "Written"]
