"""Hashes passwords, slowly."""

import os
from threading import Semaphore

from cryptography.exceptions import InvalidKey
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

_AT_ONCE = Semaphore(2)
"""Each takes 19 MB and a processor."""


def hashed(password: str) -> str:
    with _AT_ONCE:
        argon = Argon2id(salt=os.urandom(16), length=32, iterations=2, lanes=1, memory_cost=19 * 1024)
        return argon.derive_phc_encoded(password.encode())


def is_right(password: str, stored: str | None) -> bool:
    if stored is None:
        hashed(password)  # so that the time does not tell which users exist
        return False
    try:
        with _AT_ONCE:
            Argon2id.verify_phc_encoded(password.encode(), stored)
    except InvalidKey:
        return False
    return True
