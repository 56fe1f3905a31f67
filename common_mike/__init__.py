"""The little that our packages share. It imports only the standard library.

`modeling_mike` cannot use it, since that code must run alone beside a checkpoint.
"""

from .errors import UserError, escape_unencodable_output, printable
from .files import make_private, write_atomically

__all__ = ["UserError", "escape_unencodable_output", "make_private", "printable", "write_atomically"]
