"""From the names that people give splits and their files, to ours."""

import re

ROLES = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev", "eval", "evaluation"),
    "test": ("test", "testing"),
}
ROLE_OF = {word: role for role, words in ROLES.items() for word in words}

# "-00000-of-00002-5f3a", "_part1", ".0003" or "-2", but not a year.
SHARD_NUMBER = re.compile(r"[-_. ](\d+[-_]of[-_]\d+.*|(part|shard|chunk)[-_]?\d+.*|0\d+|\d{1,3})$", re.IGNORECASE)


def standard_name(split: str) -> str:
    """For example, "dev-seen" becomes "validation_seen"."""
    first, *others = re.split(r"[\W_]", split)
    return "_".join([ROLE_OF.get(first.lower(), first), *others])


def has_role(split: str) -> bool:
    return standard_name(split).partition("_")[0] in ROLES


def split_of_file(stem: str) -> str:
    name = standard_name(SHARD_NUMBER.sub("", stem))
    # There is one training split, so whatever follows that word tells its shards apart.
    return "train" if re.match(r"train(_|\d|$)", name) else name
