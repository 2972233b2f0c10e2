"""How soon the review page shows the next upload after a key press, with 10,000 waiting.

python -m benchmarks.review_queue PHOTOS [PRESSES]

The uploads that are reached are real crops of the photos. The rest are their records under other
digests. A time runs from the key's event to the end of the first frame with the next pictures.
"""

import hashlib
import io
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import httpx
from PIL import Image
from playwright.sync_api import sync_playwright

from twinprint import Catalogue
from twinprint.server.services import Services
from twinprint.server.settings import Settings
from twinprint.server.state import open_state

WAITING = 10_000
LOOK_MS = 1000
"""For which each upload is looked at."""

_WATCH = """() => {
  window.times = [];
  const shown = () => document.querySelector(".stage img")?.src;
  addEventListener("keydown", ({ timeStamp }) => {
    const before = shown();
    const look = () => requestAnimationFrame(() => {
      if ([before, undefined].includes(shown())) return look();
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => times.push(performance.now() - timeStamp);
      port2.postMessage(null);
    });
    look();
  }, { capture: true });
}"""


def fill(folder, photos):
    with closing(Services(Catalogue(folder, jobs=1), Settings(token=None))) as services:
        services.catalogue.add(photos)
        for path in photos:
            with Image.open(path) as photo:
                part = photo.crop((photo.width // 8, 0, photo.width, photo.height * 7 // 8))
            part.convert("RGB").save(file := io.BytesIO(), "JPEG")
            options = {"name": f"post-{path.name}", "method": None, "threshold": None}
            services.finder.media(file, lambda *_: None, review=True, **options)
        with closing(open_state(services.catalogue.store)) as state:
            real = list(state.each("flags"))
            for number in range(len(real), WAITING):
                digest = hashlib.sha256(b"%d" % number).hexdigest()
                own = dict.fromkeys(("id", "digest", "review"), digest) | {"flagged": time.time()}
                state.put("flags", digest, real[number % len(real)] | own)


def press_keys(url, presses):
    with sync_playwright() as playwright:
        program, is_root = shutil.which("chromium"), os.geteuid() == 0
        # With no graphics card, Chromium would otherwise emulate one.
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu"], chromium_sandbox=not is_root
        )
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(120_000)
        page.goto(f"{url}/#review")
        page.get_by_text(f"{WAITING:,} waiting").wait_for()
        page.evaluate(_WATCH)
        for number in range(presses):
            page.locator("[data-keys=c]:enabled").wait_for()
            page.wait_for_timeout(LOOK_MS * (1 if number else 10))
            page.keyboard.press("cnj"[number % 3])
            page.wait_for_timeout(300)
            while page.evaluate("times.length") <= number:
                page.wait_for_timeout(300)
        return sorted(page.evaluate("times"))


def main(photos, presses=30):
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder) / "catalogue", sorted(Path(photos).glob("*.jpg"))[: int(presses) + 6])
        options = "--catalogue", f"{folder}/catalogue", "--port", "0", "--jobs", "1", "--no-token"
        command = [sys.executable, "-m", "twinprint", "serve", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split()[-1]
                times = press_keys(url, int(presses))
                print(f"Next upload: median {statistics.median(times):.0f} ms; all:")
                print(" ".join(f"{each:.0f}" for each in times))
                for query in ("", "&search=p001", "&min_score=0.99"):
                    took = httpx.get(f"{url}/v1/review?limit=50{query}", timeout=60).elapsed
                    print(f"A page of 50{query}: {took.total_seconds() * 1000:.0f} ms")
                print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
            finally:
                server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
