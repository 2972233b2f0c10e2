"""The refusals that are particular to private matching."""

from twinprint.errors import TwinprintError


class WrongKey(TwinprintError):
    """The file was sealed for another key, or the passphrase is not the key's."""


class PassphraseNeeded(WrongKey):
    """The secret key has a passphrase, and none was given."""


class WrongTable(TwinprintError):
    """The file was sealed with a table that is unknown, retired, or not the one that was given."""


class NotVerified(TwinprintError):
    """The sealed media is not what its sender showed to the server.

    The message never says which check failed, since that would help an attacker to test guesses
    about other people's ciphertexts.
    """

    def __init__(self, *_: object) -> None:
        super().__init__(
            "The sealed file does not verify: it was altered, or its media is not what was matched."
        )
