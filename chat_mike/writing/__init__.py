"""From a passage to the words of a reply: the writers, and the one check on them. See docs/writers.md.

`Writing` joins a writer (`generator`, `chat_model`, `endpoint`, or the caller's own) to the `check`, and quotes
whenever either lets it down. The package may import `modeling_mike`, and nothing else of `chat_mike`. Quoting needs
only the standard library: the rest is imported when a writer is chosen.
"""

from .seam import GENERATOR, QUOTATION, Conversation, Passage, Writer, WriterError
from .writing import Writing, Written

__all__ = ["GENERATOR", "QUOTATION", "Conversation", "Passage", "Writer", "WriterError", "Writing", "Written"]
