"""Fetch the real documents that `manuals.yaml` lists. This needs `apt-get` with Debian 12 among its sources."""

import gzip
import subprocess
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from urllib.parse import quote

import yaml
from lxml import etree

from chat_mike.documents import READERS

Packages = dict[str, list[str]]  # each pinned package, with patterns for its files
SPLITS: dict[str, dict[str, Packages]] = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))

# GNOME's help is in Mallard, which is HTML under other names.
MALLARD_TAGS = {"page": "html", "steps": "ol", "list": "ul", "terms": "ul", "item": "li", "screen": "pre", "p": "p"}
MALLARD_TAGS |= {"section": "section", "note": "div", "table": "table", "tr": "tr", "td": "td"}
MALLARD_TITLES = {"html": "h1", "section": "h2"}


def fetch(name: str, packages: Packages, root: Path) -> Path:
    """The folder of one collection's documents, which is made unless it is there."""
    folder = root / name
    if not folder.exists():
        draft = root / f"{name}.draft"
        rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        for package, patterns in packages.items():
            with TemporaryDirectory() as unpacked:
                subprocess.run(["dpkg-deb", "--extract", download(package, root), unpacked], check=True)
                for pattern in patterns:
                    for file in Path(unpacked, "usr/share").glob(pattern):
                        copy_readably(file, draft)
        draft.rename(folder)
    return folder


def download(package: str, folder: Path) -> Path:
    name, version = package.split("=")
    pattern = f"{name}_{quote(version, safe='+~').replace('%3A', '%3a')}_*.deb"
    if not any(folder.glob(pattern)):
        subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
    return next(folder.glob(pattern))


def copy_readably(file: Path, folder: Path) -> None:
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    name = file.name.removesuffix(".gz").replace(".rst.txt", ".rst")
    if file.suffix == ".page":
        name, content = f"{file.stem}.html", mallard_as_html(content)
    elif Path(name).suffix not in READERS:
        name += ".txt"
    (folder / name).write_bytes(content)


def mallard_as_html(content: bytes) -> bytes:
    page = etree.fromstring(content)
    etree.strip_elements(page, "{*}info", "{*}comment", "{*}media", etree.Comment, with_tail=False)
    for element in page.iter(etree.Element):
        tag = etree.QName(element).localname
        element.attrib.clear()
        element.tag = (
            MALLARD_TITLES.get(element.getparent().tag, "p") if tag == "title" else MALLARD_TAGS.get(tag, "span")
        )
    etree.cleanup_namespaces(page)
    return etree.tostring(page, method="html")
