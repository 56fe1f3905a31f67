"""The rival selectors' classes, to subclass. They live in `modeling_mike` so that they travel with a checkpoint."""

from modeling_mike.selector_rivals import SKT, DiffKS, DukeNet, PostKS, SKTWithPIPM, TMemNet

__all__ = ["SKT", "DiffKS", "DukeNet", "PostKS", "SKTWithPIPM", "TMemNet"]
