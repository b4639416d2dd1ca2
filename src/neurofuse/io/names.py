"""Users' names and ids as file names, which never lead out of their folder."""

import re
import zlib
from urllib.parse import unquote

MOST_BYTES = 200
_UNSAFE = re.compile(r"[^\w .()@+-]|^[. -]|[. ]$")


def file_name(name: str, extension: str = "") -> str:
    """Unsafe characters become %XX. `name_of` undoes it."""
    return _UNSAFE.sub(lambda m: "".join(f"%{b:02X}" for b in m[0].encode()), name) + extension


def short_file_name(name: str) -> str:
    """For a name that nothing reads back. A checksum stands for the end of a long one."""
    if not is_too_long(name):
        return file_name(name)
    return f"{file_name(name[: MOST_BYTES // 13])}-{zlib.crc32(name.encode()):08x}"


def map_name(modality: str, positive: str, figure: str) -> str:
    return f"{file_name(modality)}/{short_file_name(positive)}_{figure}.nii.gz"


def name_of(file_name: str) -> str:
    return unquote(file_name)


def is_too_long(name: str) -> bool:
    return len(file_name(name).encode()) > MOST_BYTES
