"""Where `printable` used to be."""

from .documents import printable

__all__ = ["printable"]
