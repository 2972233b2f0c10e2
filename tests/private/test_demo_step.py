from PIL import Image

from twinprint import Catalogue
from twinprint.demo import Stage, samples
from twinprint.demo.sealing import match_privately


def test_the_demo_matches_and_opens_a_sealed_photo_over_an_earlier_run(tmp_path):
    with Catalogue(tmp_path / "catalogue", jobs=1) as catalogue:
        stage = Stage(tmp_path, catalogue)
        Image.fromarray(samples.photo("astronaut")).save(stage.path("originals", "astronaut.jpg"))
        stage.path("private", "sent.sealed").touch()
        *_, found, unlisted, picture, opened = (row[-1] for row in match_privately(stage).rows)
    assert (found.split()[0], opened) == ("astronaut.jpg", "the same bytes")
    assert unlisted == "no match"
    assert (tmp_path / picture).is_file()
