"""Sound files, and the sound tracks of videos, decoded by FFmpeg on one thread."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any

import av
import numpy as np
from av.stream import Discard
from numpy.typing import NDArray

from twinprint.errors import MediaError, NotMediaError
from twinprint.media import signatures
from twinprint.media.base import SAMPLE_RATE, Audio, Media, Progress, Samples
from twinprint.media.container import JUMP_SECONDS, is_broadcast, open_input
from twinprint.media.files import Cursor
from twinprint.media.limits import MAX_TRACKS, check_seconds
from twinprint.media.losses import SLACK_SECONDS
from twinprint.media.plugins import decoding

_DEMUXERS = "mp3,aac,flac,wav,w64,aiff,caf,amr"
"""Besides those of video, which hold Ogg, Opus, M4A and WMA too."""
_UNCOUNTED = {"mp3", "aac", "amr"}
"""Their duration is a guess from the bit rate, unless an encoder's header gives it. That also gives
the encoder's delay, so that the start is not at 0."""
_UNBROKEN = {"flac", "ogg"}
"""Their demuxers pass over damage without a word, and they have no other gaps."""
_BLOCK = 4 * SAMPLE_RATE
_GAP_SECONDS = 0.06
"""Ours: more than a time stamp is rounded by. A longer gap between frames is played as silence."""
_DAMAGED = "The sound is cut off or damaged; only what decodes was used."
_UNREAD = "A sound track is in a codec that is not read."


class FileAudio(Audio):
    def __init__(self, file: IO[bytes], head: bytes, progress: Progress | None) -> None:
        self.size, self.warnings, self.partial = (0, 0), [], False
        self._file, self._progress = file, progress
        try:
            with closing(_open(file)) as container:
                if not container.streams.audio:
                    raise NotMediaError("The file holds no video and no sound.")
                self.duration = (container.duration or 0) / av.time_base or None
                decoders = [stream.codec_context for stream in container.streams.audio]
                if not any(each and each.sample_rate and each.format for each in decoders):
                    raise MediaError("The sound is damaged, or is in a codec that is not read.")
                guessed = container.format.name in _UNCOUNTED and not container.start_time
                self._promised = 0 if guessed else self.duration or 0
                check_seconds(self._promised)
        except av.FFmpegError as error:
            if signatures.is_sound(head):
                raise MediaError("Nothing decodes: the sound is cut off or damaged.") from error
            raise NotMediaError(signatures.describe_other(head)) from error

    def close(self) -> None:
        self._file.close()

    def tracks(self) -> Iterator[Iterator[Samples]]:
        lengths: list[int] = []

        def counted(track: Iterator[Samples]) -> Iterator[Samples]:
            lengths.append(0)
            for block in track:
                lengths[-1] += len(block)
                yield block

        yield from map(counted, read_tracks(self._file, self, self._progress))
        if not any(lengths):
            raise MediaError("Nothing decodes: the sound is cut off or damaged.")
        self.duration = max(lengths) / SAMPLE_RATE
        if self.duration < self._promised - SLACK_SECONDS:
            _note_loss(self, _DAMAGED)


def read_tracks(
    file: IO[bytes], media: Media, progress: Progress | None
) -> Iterator[Iterator[Samples]]:
    """As `Media.tracks`. What cannot be read is noted in `media`, and raises nothing."""
    number, count = 0, 1
    while number < count:
        try:
            container = _open(file)
        except (av.FFmpegError, OSError):
            return _note_loss(media, _DAMAGED)
        with closing(container):
            streams = container.streams.audio
            if len(streams) > MAX_TRACKS:
                _note_loss(media, f"Only the first {MAX_TRACKS} sound tracks were used.")
            if number < (count := min(len(streams), MAX_TRACKS)):
                yield _Track(container, streams[number], media, progress).blocks()
        number += 1
    return None


def read_samples(media: Media, start: float, seconds: float, track: int = 1) -> Samples:
    """A stretch of one track, counted from 1. Silence stands in where that has none."""
    first, count = round(start * SAMPLE_RATE), max(round(seconds * SAMPLE_RATE), 1)
    samples, position, tracks = np.zeros(count, np.float32), -first, media.tracks()
    for block in next(islice(tracks, track - 1, None), ()):
        kept = block[max(-position, 0) : max(count - position, 0)]
        samples[max(position, 0) :][: len(kept)] = kept
        if (position := position + len(block)) >= count:
            break
    return samples


def read_tags(file: IO[bytes]) -> dict[str, str]:
    """Those of a sound file or a video. Ogg keeps them with the track."""
    with decoding(), _open(file) as container:
        track = next(iter(container.streams.audio), None)
        return (track.metadata if track else {}) | container.metadata


def _open(file: IO[bytes]) -> av.container.InputContainer:
    return open_input(Cursor(file), _DEMUXERS)


def _note_loss(media: Media, sentence: str) -> None:
    media.partial = True
    if sentence not in media.warnings:
        media.warnings.append(sentence)


class _Track:
    def __init__(
        self,
        container: av.container.InputContainer,
        stream: av.AudioStream,
        media: Media,
        progress: Progress | None,
    ) -> None:
        self._container, self._stream, self._media = container, stream, media
        self._progress = progress
        self._duration = (container.duration or 0) / av.time_base or None
        self._broadcast = is_broadcast(container) and container.format.name != "ogg"
        self._origin = (container.start_time or 0) / av.time_base
        self._time = 0.0

    def blocks(self) -> Iterator[Samples]:
        if self._stream.codec_context is None:
            return _note_loss(self._media, _UNREAD)
        for other in self._container.streams:
            if other is not self._stream:
                other.discard = Discard.all
        resampler, form = None, None
        for frame in self._frames():
            gap = self._gap_before(frame)
            if gap and self._time and self._container.format.name in _UNBROKEN:
                _note_loss(self._media, _DAMAGED)
            now = frame.format.name, frame.layout.nb_channels, frame.sample_rate
            if gap or now != form:
                yield from self._resampled(resampler, None)
                for rest in range(round(gap * SAMPLE_RATE), 0, -_BLOCK):
                    yield self._reported(np.zeros(min(rest, _BLOCK), np.float32))
                layout = "mono" if now[1] == 1 else "stereo"
                resampler, form = av.AudioResampler("fltp", layout, SAMPLE_RATE, _BLOCK), now
            self._time += gap + frame.samples / frame.sample_rate
            frame.pts = None
            yield from self._resampled(resampler, frame)
        yield from self._resampled(resampler, None)
        return None

    def _frames(self) -> Iterator[av.AudioFrame]:
        """A packet that does not decode leaves a gap."""
        decoder = self._stream.codec_context
        decoder.thread_count = 1
        decoded = failed = 0
        # A recording of a broadcast may begin or end in mid-frame, and a tag may end an MP3.
        lost = False
        for packet in chain(self._packets(), [None]):
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                failed += 1
                continue
            if frames:
                lost |= bool(failed and (decoded or failed > 2))
                decoded, failed = decoded + 1, 0
            yield from (frame for frame in frames if frame.sample_rate)
        if lost or failed > 2:
            _note_loss(self._media, _DAMAGED)

    def _packets(self) -> Iterator["av.Packet[av.AudioStream]"]:
        try:
            yield from (packet for packet in self._container.demux(self._stream) if packet.size)
        except IndexError:  # PyAV 18 ends so if a stream has begun since the file was opened.
            return
        except (av.FFmpegError, OSError):
            _note_loss(self._media, _DAMAGED)

    def _gap_before(self, frame: av.AudioFrame) -> float:
        """In seconds. A jump of the clock is closed, as it is for the picture."""
        if (time := frame.time) is None:
            return 0.0
        gap = time - self._origin - self._time
        if gap > JUMP_SECONDS:
            jumps = self._broadcast or self._time + gap > (self._duration or 0) + JUMP_SECONDS
        else:
            jumps = gap < -SLACK_SECONDS
        if jumps:
            self._origin += gap
            return 0.0
        check_seconds(self._time + gap)
        return gap if gap > _GAP_SECONDS or (gap > 0 and not self._time) else 0.0

    def _resampled(
        self, resampler: av.AudioResampler | None, frame: av.AudioFrame | None
    ) -> list[Samples]:
        try:
            frames = resampler.resample(frame) if resampler else []
        except (av.FFmpegError, ValueError):
            _note_loss(self._media, _DAMAGED)
            return []
        return [self._reported(_one_channel(each.to_ndarray())) for each in frames]

    def _reported(self, block: Samples) -> Samples:
        if self._progress:
            self._progress(self._time, self._duration and max(self._duration, self._time))
        return block


def _one_channel(channels: NDArray[Any]) -> Samples:
    """The mean of the two, unless one is the other upside down, so that they would cancel."""
    channels = np.nan_to_num(channels, copy=False).clip(-8, 8)
    if len(channels) == 1:
        return channels[0]
    mid, side = (channels[0] + channels[1]) / 2, (channels[0] - channels[1]) / 2
    return side if side @ side > 10 * (mid @ mid) else mid
