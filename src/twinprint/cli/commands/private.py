"""`private`: the recipient's, the sender's and the server's parts in matching encrypted media."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import click

from twinprint.cli import options, output
from twinprint.cli.progress import ProgressBar
from twinprint.cli.results import print_results
from twinprint.errors import TwinprintError, UsageError
from twinprint.output_file import OutputFile

if TYPE_CHECKING:
    from twinprint.private import SecretKey

_PASSPHRASE = "TWINPRINT_PASSPHRASE"
_METHODS = ("keyframe-lcs", "keyframe-lcs:paper")

_file = click.argument("file", type=options.PATH)
_required_path = partial(click.option, metavar="PATH", required=True, type=options.PATH)
_out = _required_path("--out", help="The file to write.")


@click.group()
def private() -> None:
    """Match encrypted media without any secret key.

    The server sees an 8 × 8 mosaic of each keyframe. The protocol is unaudited.
    """


@private.command()
@_required_path("--secret", help="The secret key to create. Keep it, and keep it to yourself.")
@_required_path("--public", help="The public key to create. Give it to senders.")
@click.option(
    "--bits",
    type=click.Choice([2048, 3072, 4096]),
    default=3072,
    show_default=True,
    help="The size of the Paillier modulus.",
)
@click.option(
    "--passphrase",
    "ask",
    is_flag=True,
    help=f"Ask for a passphrase to encrypt the secret key. {_PASSPHRASE} gives one without asking.",
)
def keygen(secret: str, public: str, bits: int, ask: bool) -> None:
    """Make a recipient's key pair. Nothing is ever overwritten."""
    from twinprint.private import keygen

    passphrase = os.environ.get(_PASSPHRASE) or (_ask_passphrase(twice=True) if ask else None)
    key = keygen(secret, public, bits=bits, passphrase=passphrase).public
    kept = "under a passphrase" if passphrase else "with no passphrase"
    output.note(f"Made key {key.identifier}. Share {public}; {secret} is stored {kept}.")


@private.command()
@_file
@_required_path("--to", help="The recipient's public key.")
@_out
@options.force
@click.option(
    "--uniform", is_flag=True, help="Encrypt without short exponents, several times more slowly."
)
@options.jobs
def seal(file: str, to: str, out: str, force: bool, uniform: bool, jobs: int | None) -> None:
    """Encrypt a picture or video so that a server can match it, and one recipient open it."""
    from twinprint.private import seal

    target = OutputFile(out, "sealed file", force=force, inputs=(file, to))
    key = options.public_key(to)
    with _about(file), ProgressBar("Sealing", 1) as bar:
        done = seal(
            file, key, target, uniform=uniform, jobs=jobs, progress=partial(bar.within, file)
        )
    output.about_file(file, None, done.warnings)
    keyframes = output.count(done.keyframes, "keyframe")
    output.note(f"Sealed {out}, with {keyframes}, for key {key.identifier}.")


@private.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.PATH)
@options.catalogue
@options.recipients
@click.option(
    "--method",
    type=click.Choice(_METHODS),
    default=_METHODS[0],
    show_default=True,
    help="How videos are scored.",
)
@options.threshold
@options.as_json
def match(
    files: tuple[str, ...],
    location: str | None,
    recipients: tuple[str, ...],
    method: str,
    threshold: float | None,
    as_json: bool,
) -> None:
    """Say which originals each sealed file copies. This needs no secret key.

    The originals must have been added with --method keyframe-lcs. Exits with 0 if something
    matched, 1 if nothing did, and 2 after any error.
    """
    from twinprint.catalogue import Catalogue, Result
    from twinprint.private import hash_sealed

    known = [options.public_key(path) for path in recipients] or None
    with Catalogue(location, jobs=1) as catalogue, ProgressBar("Matching", len(files)) as bar:

        def answer(file: str) -> Result:
            try:
                sealed = hash_sealed(file, recipients=known, progress=partial(bar.within, file))
            except TwinprintError as error:
                return Result(file, error=error)
            found = sealed.search(catalogue, method=method, threshold=threshold)
            return replace(found, query=file, kind=sealed.kind)

        print_results(bar.track(map(answer, files), lambda result: result.query), as_json=as_json)


@private.command("open")
@_file
@_required_path("--secret", help=f"The secret key. {_PASSPHRASE} gives its passphrase, if any.")
@_out
@options.force
@options.jobs
def open_(file: str, secret: str, out: str, force: bool, jobs: int | None) -> None:
    """Decrypt a sealed file, after verifying that it is what the server matched."""
    from twinprint.private import unseal

    target = OutputFile(out, "opened file", force=force, inputs=(file, secret))
    key = _secret_key(secret)
    with _about(file), ProgressBar("Opening", 1) as bar:
        unseal(file, key, target, jobs=jobs, progress=partial(bar.within, file))
    output.note(f"Verified {file}, and wrote {out}.")


def _secret_key(path: str) -> "SecretKey":
    from twinprint.private import PassphraseNeeded, SecretKey

    # Taken out, so that the worker which decodes the sender's file does not inherit it.
    passphrase = os.environ.pop(_PASSPHRASE, None) or None
    with _about(path):
        try:
            return SecretKey.load(path, passphrase)
        except PassphraseNeeded:
            return SecretKey.load(path, _ask_passphrase(twice=False))


def _ask_passphrase(*, twice: bool) -> str:
    if not sys.stdin.isatty():
        raise UsageError(f"There is no terminal to ask for the passphrase; set {_PASSPHRASE}.")
    return click.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True)


@contextmanager
def _about(path: str) -> Iterator[None]:
    """Name the file in an error about its content."""
    try:
        yield
    except UsageError:
        raise
    except TwinprintError as error:
        raise TwinprintError(f"{path}: {error}") from error


COMMANDS = [private]
