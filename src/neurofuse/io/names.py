"""Users' names and ids as file names, which never lead out of their folder."""

import re
from urllib.parse import unquote

MOST_BYTES = 200
_UNSAFE = re.compile(r"[^\w .()@+-]|^[. -]|[. ]$")


def file_name(name: str, extension: str = "") -> str:
    """Unsafe characters become %XX. `name_of` undoes it."""
    return _UNSAFE.sub(lambda m: "".join(f"%{b:02X}" for b in m[0].encode()), name) + extension


def map_name(modality: str, positive: str, figure: str) -> str:
    return f"{file_name(modality)}/{file_name(positive)}_{figure}.nii.gz"


def name_of(file_name: str) -> str:
    return unquote(file_name)


def is_too_long(name: str) -> bool:
    return len(file_name(name).encode()) > MOST_BYTES
