"""The little that our packages share. It imports only the standard library.

`modeling_mike` cannot use it, since that code must run alone beside a checkpoint.
"""

from .errors import UserError, printable
from .files import PRIVATE, replacing, write_atomically

__all__ = ["PRIVATE", "UserError", "printable", "replacing", "write_atomically"]
