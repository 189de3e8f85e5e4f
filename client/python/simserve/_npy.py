"""NumPy's own files."""

import tokenize
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simserve.errors import InvalidInput


def open_npy(path: Path) -> NDArray[Any]:
    """Maps it into memory. A refusal leaves it to the caller to name the file."""
    try:
        values: np.memmap[Any, Any] = np.lib.format.open_memmap(path, "r")
    except OSError as error:
        raise InvalidInput(str(error.strerror), "FILE_ERROR") from None
    except (ArithmeticError, SyntaxError, TypeError, ValueError, tokenize.TokenError) as error:
        raise InvalidInput(f"is damaged, or not a .npy file of numbers: {error}") from None
    if extra := path.stat().st_size - values.offset - values.nbytes:
        raise InvalidInput(f"has {extra} bytes after its array; it is damaged, or holds several arrays")
    return values
