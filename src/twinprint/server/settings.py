"""What the operator chooses."""

from dataclasses import dataclass, field

MEGABYTE = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Limits:
    upload_bytes: int = 2000 * MEGABYTE
    request_seconds: float = 120.0
    """Of reading one file while its client waits."""
    job_seconds: float = 6 * 3600.0
    queue: int = 64
    """Requests that may hold or await a worker; and, counted apart, unfinished jobs."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    token: str | None = field(repr=False)
    """The operator's, which has every right. None lets in whoever can reach loopback."""
    methods: tuple[str, ...] = ()
    """For new originals; the first answers queries. Empty: the default, and those in use."""
    recipients: tuple[bytes, ...] = ()
    """The public keys that a sealed file may be for. Empty: any."""
    look_back_days: float | None = None
    """For how long the hashes of queries are kept. None keeps none."""
    limits: Limits = Limits()
