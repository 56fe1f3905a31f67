"""Some fonts draw a symbol in place of a letter: in Symbol, "m" is μ."""

from ..prose import UNKNOWN_SYMBOL

_SYMBOL_LOW = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
_SYMBOL_HIGH = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"
# Of the fonts of pictures, only ticks, boxes, arrows and bullets are known.
_FONTS = {
    "symbol": dict(enumerate(_SYMBOL_LOW, 0x20)) | dict(enumerate(_SYMBOL_HIGH, 0xA0)),
    "wingdings": dict(
        zip(b"(*JLlnopqruvx\x9f\xa1\xa7\xa8\xd8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", "☎✉☺☹●■☐☐☐☐◆❖☒•○▪☐‣←→→✗✓☒☑", strict=True)
    ),
    "wingdings 2": dict(zip(b"OPQRST\x98\x99\xa3", "✗✓☒☑☒☒●○☐", strict=True)),
    "wingdings 3": {},
    "webdings": dict(zip(b"acr", "✓☐✗", strict=True)),
}
_PRIVATE = range(0xF020, 0xF100)  # Office stores such a font's letters here, or else as they are typed.


def in_font(text: str, font: str) -> str:
    """Give what the text looks like in the font."""
    if (symbols := _FONTS.get(font.partition(",")[0].strip("'\" ").lower())) is None:
        return text
    codes = (ord(letter) & 0xFF if ord(letter) in _PRIVATE else ord(letter) for letter in text)
    return "".join(symbols.get(code, UNKNOWN_SYMBOL) if 0x20 < code <= 0xFF else chr(code) for code in codes)


def tick(is_set: bool) -> str:
    return "☒" if is_set else "☐"
