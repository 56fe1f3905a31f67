"""What another model may do for the assistant: word a reply, or judge which passage answers. See docs/writers.md."""

from .judging import Judging, Verdict
from .seam import QUOTATION, Judge, Passage, Writer, WriterError
from .writing import Writing, Written

__all__ = ["QUOTATION", "Judge", "Judging", "Passage", "Verdict", "Writer", "WriterError", "Writing", "Written"]
