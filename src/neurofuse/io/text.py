"""A user's text file as a string."""

from pathlib import Path

from neurofuse.errors import UserError


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    try:
        content = path.read_bytes()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise UserError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise UserError(f"{path} is not a text file. Save it as UTF-8 text.")
    return str(text)
