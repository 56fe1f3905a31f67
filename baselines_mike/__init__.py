"""The six selectors that MIKe's paper compares it with, one a file. Importing this enters them in `SELECTORS`.

`parts` holds the layers and losses that they share. This package imports `modeling_mike`, and no other of ours.
"""

from modeling_mike import SELECTORS

from .diffks import DiffKS
from .dukenet import DukeNet
from .postks import PostKS
from .skt import SKT
from .skt_pipm import SKTWithPIPM
from .tmemnet import TMemNet

SELECTORS.update(tmemnet=TMemNet, postks=PostKS, skt=SKT, skt_pipm=SKTWithPIPM, dukenet=DukeNet, diffks=DiffKS)

__all__ = ["SKT", "DiffKS", "DukeNet", "PostKS", "SKTWithPIPM", "TMemNet"]
