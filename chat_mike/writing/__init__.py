"""What another model may do for the assistant: word a reply, or judge which passage answers. See docs/writers.md."""

from .asking import Judging, Verdict, Writing, Written
from .seam import QUOTATION, Judge, Passage, Writer, WriterError

__all__ = ["QUOTATION", "Judge", "Judging", "Passage", "Verdict", "Writer", "WriterError", "Writing", "Written"]
