"""MIKe's configuration. The class lives in `modeling_mike` so that it travels with a checkpoint."""

from modeling_mike import MikeConfig

__all__ = ["MikeConfig"]
