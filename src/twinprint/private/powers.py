"""Powers modulo n², where Paillier spends its time. None of this runs in constant time."""

import re

from gmpy2 import mpz

_WINDOW = 6
"""Bits of an exponent taken at once. For a short clip's 256 ciphertexts, 6 costs least in all."""
_STEPS = re.compile(f"0|1(?:[01]{{0,{_WINDOW - 2}}}1)?")


def nth_power(base: int, n: int) -> int:
    """`base` to the power n, modulo n², by sliding windows.

    Numbers are held as two digits in base n. The product of the high digits then vanishes, which
    makes this half as fast again as GMP's own power.
    """
    modulus = mpz(n)

    def multiply(first: tuple[mpz, mpz], second: tuple[mpz, mpz]) -> tuple[mpz, mpz]:
        carry, low = divmod(first[1] * second[1], modulus)
        return (first[0] * second[1] + first[1] * second[0] + carry) % modulus, low

    odd_powers = [divmod(mpz(base), modulus)]
    square = multiply(odd_powers[0], odd_powers[0])
    while len(odd_powers) < 2 ** (_WINDOW - 1):
        odd_powers.append(multiply(odd_powers[-1], square))

    high, low = mpz(0), mpz(1)
    for step in _STEPS.findall(f"{n:b}"):
        for _ in step:
            carry, next_low = divmod(low * low, modulus)
            high, low = (2 * high * low + carry) % modulus, next_low
        if step != "0":
            high, low = multiply((high, low), odd_powers[int(step, 2) // 2])
    return int(high * modulus + low)


class PowerTable:
    """Powers of one base, for exponents of up to `bits` bits, with no squarings."""

    def __init__(self, base: int, modulus: int, bits: int) -> None:
        self._modulus = mpz(modulus)
        self._rows: list[list[mpz]] = []
        unit = mpz(base)
        for _ in range(0, bits, _WINDOW):
            row = [mpz(1)]
            for _ in range(2**_WINDOW):
                row.append(row[-1] * unit % self._modulus)
            unit = row.pop()
            self._rows.append(row)

    def power(self, exponent: int) -> int:
        result = mpz(1)
        for row in self._rows:
            exponent, digit = divmod(exponent, 2**_WINDOW)
            result = result * row[digit] % self._modulus
        return int(result)
