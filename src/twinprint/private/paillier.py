"""Paillier's cryptosystem with g = n + 1, and openings that reveal the sum of a batch.

The short exponents are those of Damgård, Jurik and Nielsen, "A Generalization of Paillier's
Public-Key System with Applications to Electronic Voting".
"""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

import gmpy2

from twinprint.errors import FormatError, UsageError
from twinprint.private.powers import PowerTable, nth_power

KEY_SIZES = (2048, 3072, 4096)
DEFAULT_BITS = 3072
"""About 128 bits of security (NIST SP 800-57)."""


@dataclass(frozen=True)
class Batch:
    """Ciphertexts under the modulus `n`, and the product of their random factors.

    That product, the *opening*, reveals the sum of the plaintexts. A second opening of the same
    ciphertexts would reveal more, so the factors themselves are never kept.
    """

    n: int
    ciphertexts: tuple[int, ...]
    opening: int

    def total(self) -> int:
        """The sum of the plaintexts modulo n, which needs no secret."""
        n, square = self.n, gmpy2.mpz(self.n) ** 2
        if not (0 < self.opening < n and all(0 < c < square for c in self.ciphertexts)):
            raise FormatError("A ciphertext or its opening is out of range.")
        product = _product(self.ciphertexts, square)
        if gmpy2.gcd(product * self.opening, n) != 1:
            raise FormatError("A ciphertext or its opening shares a factor with the key.")
        unmask = nth_power(int(gmpy2.invert(self.opening, n)), n)
        total, remainder = divmod(product * unmask % square, n)
        if remainder != 1:
            raise FormatError("The ciphertexts do not agree with their opening.")
        return int(total)


def encrypt(n: int, plaintexts: Sequence[int], *, uniform: bool = False) -> Batch:
    """Encrypt with fresh random factors: short powers of one number, or `uniform` modulo n."""
    if n.bit_length() not in KEY_SIZES:
        raise UsageError(f"A modulus of {n.bit_length()} bits is not supported.")
    if not all(0 <= plaintext < n for plaintext in plaintexts):
        raise UsageError("A plaintext is out of range.")
    masks, opening = (_uniform_masks if uniform else _short_masks)(n, len(plaintexts))
    square = gmpy2.mpz(n) ** 2
    pairs = zip(plaintexts, masks, strict=True)
    return Batch(n, tuple(int((1 + m * n) % square * mask % square) for m, mask in pairs), opening)


def _uniform_masks(n: int, count: int) -> tuple[list[int], int]:
    factors = [_random_unit(n) for _ in range(count)]
    return [nth_power(factor, n) for factor in factors], int(_product(factors, gmpy2.mpz(n)))


def _short_masks(n: int, count: int) -> tuple[list[int], int]:
    base, table = _short_base(n)
    exponents = [secrets.randbits(n.bit_length() // 2) for _ in range(count)]
    return list(map(table.power, exponents)), int(gmpy2.powmod_sec(base, sum(exponents), n))


@lru_cache(maxsize=1)
def _short_base(n: int) -> tuple[int, PowerTable]:
    """A base h and the powers of hⁿ. Neither is secret, so they may outlive a file or a fork."""
    base = -(_random_unit(n) ** 2) % n
    return base, PowerTable(nth_power(base, n), n * n, n.bit_length() // 2)


def _random_unit(n: int) -> int:
    while gmpy2.gcd(unit := secrets.randbelow(n), n) != 1:
        pass
    return unit


def _product(numbers: Iterable[int], modulus: gmpy2.mpz) -> gmpy2.mpz:
    product = gmpy2.mpz(1)
    for number in numbers:
        product = product * number % modulus
    return product


@dataclass(frozen=True)
class Factors:
    """The secret: two primes of equal length."""

    p: int = field(repr=False)
    q: int = field(repr=False)

    @classmethod
    def generate(cls, bits: int) -> Self:
        """Primes that suit short exponents: both are 3 modulo 4, and gcd(p − 1, q − 1) = 2."""
        if bits not in KEY_SIZES:
            raise UsageError(f"A key has {', '.join(map(str, KEY_SIZES))} bits, not {bits}.")
        p = _random_prime(bits // 2)
        while gmpy2.gcd(p - 1, (q := _random_prime(bits // 2)) - 1) != 2:
            pass
        return cls(p, q)

    @cached_property
    def n(self) -> int:
        return self.p * self.q

    def decrypt(self, ciphertext: int) -> int:
        """Paillier's decryption, modulo each prime apart. Other threads run meanwhile."""
        residues = []
        with gmpy2.context(allow_release_gil=True):
            for prime, other in ((self.p, self.q), (self.q, self.p)):
                power = gmpy2.powmod_sec(ciphertext, prime - 1, prime * prime)
                residues.append(gmpy2.divm((power - 1) // prime, -other, prime))
        return self._combine(*residues)

    def nth_root(self, value: int) -> int:
        """The number whose n-th power is `value` modulo n."""
        primes = self.p, self.q
        return self._combine(*(gmpy2.powmod_sec(value, pow(self.n, -1, p - 1), p) for p in primes))

    def _combine(self, modulo_p: gmpy2.mpz, modulo_q: gmpy2.mpz) -> int:
        return int(modulo_q + self.q * gmpy2.divm(modulo_p - modulo_q, self.q, self.p))


def _random_prime(bits: int) -> int:
    # With the top two bits set, the product of two has exactly twice the length.
    while not gmpy2.is_prime(candidate := secrets.randbits(bits) | 3 << (bits - 2) | 3):
        pass
    return candidate
