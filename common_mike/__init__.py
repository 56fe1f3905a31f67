"""The little that our packages share. It imports only the standard library.

`modeling_mike` cannot use it, since that code must run alone beside a checkpoint.
"""

from .errors import UserError, printable
from .files import replacing, write_atomically

__all__ = ["UserError", "printable", "replacing", "write_atomically"]
