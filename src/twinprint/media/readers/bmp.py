"""Screen grabbers declare an alpha channel and leave it at zero. Browsers show that as opaque."""

from PIL.BmpImagePlugin import BmpImageFile


class Reader(BmpImageFile):
    def load_end(self) -> None:
        if self.mode == "RGBA" and self.im.getband(3).getbbox() is None:
            self.im.fillband(3, 255)
