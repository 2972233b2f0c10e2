"""Of an icon's largest entries, Pillow takes the one with the fewest colours."""

from PIL.IcoImagePlugin import IcoFile, IcoImageFile


class Reader(IcoImageFile):
    def _open(self) -> None:
        assert self.fp
        self.ico = IcoFile(self.fp)
        self.ico.entry.sort(key=lambda entry: (entry.square, entry.color_depth), reverse=True)
        self.info["sizes"] = self.ico.sizes()
        self.size = self.ico.entry[0].dim
        self.load()
