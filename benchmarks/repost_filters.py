"""What reposters do to a video, written in ffmpeg's own filters and none of the project's."""

from dataclasses import dataclass, field
from itertools import count

RATE = 15
_LABELS = count()


@dataclass
class Graph:
    """A filter graph with one open output, and where in it the original plays."""

    text: str
    size: tuple
    seconds: float
    truth: list = field(default_factory=list)
    """For each copied stretch: its start and end in the copy, and its start in the original."""

    @classmethod
    def of(cls, path, size, start, seconds):
        text = f"movie={path}:seek_point={start:.3f}:dec_threads=1,trim={start:.3f}:"
        text += f"{start + seconds:.3f},setpts=PTS-STARTPTS,fps={RATE},setsar=1"
        return cls(text, size, seconds, [(0, seconds, start)])

    def then(self, filters, size=None):
        return Graph(f"{self.text},{filters}", size or self.size, self.seconds, self.truth)

    def scaled(self, width, height):
        width, height = even(width), even(height)
        return self.then(f"scale={width}:{height}:flags=bilinear,setsar=1", (width, height))


def even(number):
    return 2 * round(number / 2)


def merged(graphs, filters, like):
    """`graphs` through a filter with several inputs. The result has the timing of `like`."""
    labels = [f"[s{next(_LABELS)}]" for _ in graphs]
    inputs = "".join(f"{graph.text}{label};" for graph, label in zip(graphs, labels, strict=True))
    return Graph(inputs + "".join(labels) + filters, graphs[0].size, like.seconds, like.truth)


def joined(graphs, copies):
    """End to end. `copies` numbers the ones that show the original."""
    size, truth, time = graphs[copies[0]].size, [], 0
    for number, graph in enumerate(graphs):
        if number in copies:
            truth += [(time + start, time + end, at) for start, end, at in graph.truth]
        time += graph.seconds
    parts = [graph.scaled(*size) for graph in graphs]
    return merged(parts, f"concat=n={len(graphs)}", Graph("", size, time, truth))


# Each edit takes a graph, a random generator, and a source of so many seconds of other footage.


def vertical(video, rng, other):
    width, height = video.size
    kept = min(width, even(height * rng.choice([1, 4 / 3, 16 / 9])))
    ground, front = f"[s{next(_LABELS)}]", f"[s{next(_LABELS)}]"
    text = f"split{ground}{front};{ground}scale=54:96,gblur=sigma={rng.uniform(1, 3):.1f},"
    text += f"scale=216:384,setsar=1{ground};{front}crop={kept}:ih,scale=216:-2{front};"
    return video.then(text + f"{ground}{front}overlay=0:(H-h)/2", (216, 384))


def pan(video, rng, other):
    share = rng.uniform(0.55, 0.75)
    width, height = even(video.size[0] * share), even(video.size[1] * rng.uniform(share, 1))
    way = f"(0.5+{rng.choice([-0.5, 0.5])}*cos(t*{rng.uniform(0.5, 1):.2f}))"
    return video.then(f"crop={width}:{height}:(iw-ow)*{way}:(ih-oh)*{way}", (width, height))


def zoom(video, rng, other):
    step, (width, height) = rng.uniform(0.3, 0.6) / (video.seconds * RATE), video.size
    where = "x=(iw-iw/zoom)/2:y=(ih-ih/zoom)/2"
    return video.then(f"zoompan=z=1+{step:.5f}*on:{where}:d=1:s={width}x{height}:fps={RATE}")


def face_cam(video, rng, other):
    face = other(video.seconds).scaled(*(side * rng.uniform(0.35, 0.5) for side in video.size))
    corner = f"{rng.choice(['4', 'W-w-4'])}:{rng.choice(['4', 'H-h-4'])}"
    return merged([video, face], f"overlay={corner}", video)


def blend(video, rng, other):
    second = other(video.seconds).scaled(*video.size)
    return merged([video, second], f"blend=all_opacity={rng.uniform(0.5, 0.7):.2f}", video)


def low_quality(video, rng, other):
    """The encoder does the rest."""
    return video.scaled(*(side * 0.55 for side in video.size))


def grey_gamma(video, rng, other):
    return video.then(f"hue=s=0,eq=gamma={rng.choice([0.5, 0.65, 1.6, 2.2])}")


def dim(video, rng, other):
    return video.then(f"lutyuv=y=16+(val-16)*{rng.uniform(0.2, 0.4):.2f}")


def tilt(video, rng, other):
    return video.then(f"rotate={rng.choice([-1, 1]) * rng.uniform(0.06, 0.3):.3f}")


def grid(video, rng, other):
    tiles = [other(video.seconds) for _ in range(3)]
    tiles.insert(rng.randrange(4), video)
    width, height = (even(side * 0.6) for side in video.size)
    layout = "xstack=inputs=4:layout=0_0|w0_0|0_h0|w0_h0"
    stacked = merged([tile.scaled(width, height) for tile in tiles], layout, video)
    return stacked.then("null", (2 * width, 2 * height))


def drifting_overlay(video, rng, other):
    width, height = (even(side * rng.uniform(0.25, 0.4)) for side in video.size)
    card = Graph(f"testsrc2=s={width}x{height}:r={RATE}:d={video.seconds}", (width, height), 0)
    path = f"(W-w)*(0.5+0.5*sin(t*{rng.uniform(0.5, 1.5):.2f})):(H-h)*t/{video.seconds}"
    return merged([video, card], f"overlay={path}", video)


def stutter(video, rng, other):
    """Frames are dropped at random, and those before them repeated."""
    kept = f"not(n)+gt(random(0),{rng.uniform(0.3, 0.6):.2f})"
    return video.then(f"select='{kept}',fps={RATE},tpad=stop=9:stop_mode=clone")


def plain(video, rng, other):
    return video


SINGLE = {
    edit.__name__.replace("_", "-"): edit
    for edit in (
        *(vertical, pan, zoom, face_cam, blend, low_quality, grey_gamma, dim, tilt, grid),
        *(drifting_overlay, stutter),
    )
}
