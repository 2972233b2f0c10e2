"""A proof that gcd(n, φ(n)) = 1, without which one ciphertext could open to two values.

Goldberg, Reyzin, Sagga and Baldimtsi, "Efficient Noninteractive Certification of RSA Moduli and
Beyond". If a prime divides both, at most one value in that prime has an n-th root. No prime below
2¹⁶ may divide n, so eight roots leave a cheat one chance in 2¹²⁸.
"""

import hashlib
from collections.abc import Sequence
from functools import cache

import gmpy2

from twinprint.errors import FormatError
from twinprint.private.paillier import Factors

ROOTS = 8
_SMALLEST_FACTOR = 2**16
_LABEL = b"twinprint modulus certificate 1"
_SPARE_BYTES = 16
"""Hashed beyond the length of n, so that reducing modulo n leaves no bias."""


def certify(factors: Factors, context: bytes) -> tuple[int, ...]:
    """The certificate. It holds only beside `context`, so it also signs that."""
    return tuple(map(factors.nth_root, challenges(factors.n, context)))


def verify(n: int, context: bytes, roots: Sequence[int]) -> None:
    """Raises `FormatError` unless the certificate holds."""
    if gmpy2.gcd(n, _small_primes()) != 1:
        raise FormatError("The public key is unsafe: its modulus has a small factor.")
    if gmpy2.is_prime(n):
        raise FormatError("The public key is unsafe: its modulus is prime.")
    for root, challenge in zip(roots, challenges(n, context), strict=True):
        if not 0 < root < n or gmpy2.powmod(root, n, n) != challenge:
            raise FormatError("The public key's certificate does not hold.")


def challenges(n: int, context: bytes) -> list[int]:
    """The values whose roots are asked for."""
    size = (n.bit_length() + 7) // 8
    seed = _LABEL + n.to_bytes(size) + context
    digests = (
        hashlib.shake_256(seed + bytes([i])).digest(size + _SPARE_BYTES) for i in range(ROOTS)
    )
    return [int.from_bytes(digest) % n for digest in digests]


@cache
def _small_primes() -> gmpy2.mpz:
    return gmpy2.primorial(_SMALLEST_FACTOR)
