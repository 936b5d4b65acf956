"""Encryption for consented data: AES-GCM, under a key that is never stored.

The database holds a salt, and a sealed constant by which a wrong key is recognised. There is no key rotation.
"""

import hmac
import os
from base64 import b64decode, b64encode
from dataclasses import replace

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from memlab.embedding import Vectors
from memlab.errors import InvalidInput, Locked
from memlab.events import sha256
from memlab.schema import Memory, Message
from memlab.store.sql import Tx, settings

SALT, NONCE = 16, 12  # bytes; a sealed value is its salt, its nonce, then the ciphertext
KEY_CHECK = "key_check"
LOCKED = "[locked]"


class Vault:
    def __init__(self, key: str | bytes | None) -> None:
        if key is not None and (not isinstance(key, str | bytes) or not key.strip()):
            raise InvalidInput("key must be a passphrase or bytes, and not empty.")
        self._secret = key.encode("utf-8", "surrogatepass") if isinstance(key, str) else key
        self._keys: dict[bytes, bytes] = {}

    @property
    def has_key(self) -> bool:
        return self._secret is not None

    def check(self, tx: Tx) -> None:
        """Refuse any other key than the one that the store has used."""
        if self.has_key and settings.value(tx, KEY_CHECK):
            self._salt(tx)

    def seal(self, tx: Tx, data: bytes, owner: str) -> bytes:
        """`owner` names the memory, so that a sealed value cannot be moved to another."""
        return self._seal(self._salt(tx), data, owner)

    def stored_vector(self, tx: Tx, vector: Vectors, owner: str, sensitive: bool) -> bytes:
        """The vector as its row holds it: little-endian floats, sealed if its memory is."""
        numbers = vector.astype("<f4").tobytes()
        return self.seal(tx, numbers, owner) if sensitive else numbers

    def vector(self, memory: Memory, stored: bytes) -> Vectors:
        return np.frombuffer(self.unseal(stored, memory.id) if memory.sensitive else stored, "<f4")

    def seal_text(self, tx: Tx, text: str, owner: str) -> str:
        return b64encode(self.seal(tx, text.encode("utf-8"), owner)).decode("ascii")

    def fingerprint(self, tx: Tx, text: str, sensitive: bool) -> str:
        """Finds repeats. For a sensitive text, someone who lacks the key cannot test a guess on it."""
        if not sensitive:
            return sha256(tx.user_id, text)[:32]
        return hmac.new(self._key(self._salt(tx))[32:], text.encode("utf-8"), "sha256").hexdigest()

    def unseal(self, sealed: bytes, owner: str) -> bytes:
        salt, nonce, ciphertext = sealed[:SALT], sealed[SALT : SALT + NONCE], sealed[SALT + NONCE :]
        try:
            return AESGCM(self._key(salt)[:32]).decrypt(nonce, ciphertext, owner.encode("utf-8"))
        except InvalidTag:
            why = "this store's sensitive data was encrypted with another"
            raise Locked(f"Wrong key: {why}. Nothing is lost.") from None

    def unseal_text(self, sealed: str, owner: str) -> str:
        return self.unseal(b64decode(sealed), owner).decode("utf-8") if self.has_key else LOCKED

    def opened(self, memory: Memory) -> Memory:
        """The memory with its content readable, or marked as locked."""
        if not memory.sensitive:
            return memory
        return replace(memory, content=self.unseal_text(memory.content, memory.id), locked=not self.has_key)

    def opened_message(self, message: Message) -> Message:
        if not message.sensitive:
            return message
        return replace(message, content=self.unseal_text(message.content, message.id))

    def _seal(self, salt: bytes, data: bytes, owner: str) -> bytes:
        nonce = os.urandom(NONCE)
        return salt + nonce + AESGCM(self._key(salt)[:32]).encrypt(nonce, data, owner.encode("utf-8"))

    def _salt(self, tx: Tx) -> bytes:
        if (sealed := settings.value(tx, KEY_CHECK)) is None:
            new = self._seal(os.urandom(SALT), b"memlab", KEY_CHECK)
            sealed = settings.first_value(tx, KEY_CHECK, new.hex())
        check = bytes.fromhex(sealed)
        self.unseal(check, KEY_CHECK)
        return check[:SALT]

    def _key(self, salt: bytes) -> bytes:
        """32 bytes to encrypt with, and 32 for fingerprints."""
        if self._secret is None:
            raise Locked("Sensitive data is stored encrypted, and this store has no key. Open it with key=.")
        if salt not in self._keys:
            self._keys[salt] = Scrypt(salt=salt, length=64, n=2**15, r=8, p=1).derive(self._secret)
        return self._keys[salt]
