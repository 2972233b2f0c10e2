"""Other people's programs, which write the metadata in tests and say what a file holds."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

# Groups and tags in which exiftool describes the coding, not what anyone recorded.
_CODING = """
    System:all Composite:all ExifTool:all JFIF:all Adobe:all GIF:all RIFF:all ICC_Profile:all
    FileType* MIMEType ExifByteOrder CurrentIPTCDigest IPTCDigest XMPToolkit *Version *VersionID
    *ImageWidth *ImageHeight Bit*Sample BitDepth EncodingProcess ColorComponents
    ColorType ColorSpace YCbCr* ?Resolution ResolutionUnit ComponentsConfiguration Orientation
    Compression Filter Interlace PhotometricInterpretation Strip* RowsPerStrip SamplesPerPixel
    PlanarConfiguration Encoder MediaData* *Bitrate AVCConfiguration* Unknown_* SourceImage*
    CompositionTimeToSample
"""


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"{' and '.join(missing)} must be installed")


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def tag(assignments):
    """For each path, its values by tag. One process writes them all."""
    lines = []
    for path, values in assignments.items():
        lines += [*(f"-{name}={value}" for name, value in values.items()), str(path), "-execute"]
    command = ["exiftool", "-@", "-", "-common_args", "-q", "-m", "-overwrite_original"]
    subprocess.run(command, input="\n".join(lines[:-1]), encoding="utf-8", capture_output=True)


def readings(*paths):
    """For each file at or below these paths, its tags with their values."""
    excluded = [f"--{name}" for name in _CODING.split()]
    command = ["exiftool", "-json", "-r", "-n", "-a", "-u", "-G1", *excluded, *map(str, paths)]
    found = {}
    for tags in json.loads(subprocess.run(command, capture_output=True).stdout):
        path = Path(tags.pop("SourceFile"))
        found[path] = {
            (name, str(item))
            for name, value in tags.items()
            for item in (value if isinstance(value, list) else [value])
        }
    return found
