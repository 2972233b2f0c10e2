"""What a person does on the page."""

import base64
import io
import zipfile

from playwright.sync_api import expect

_HAND_OVER = """([kind, name, content]) => {
  const carried = new DataTransfer();
  carried.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
  const event = kind === "drop"
    ? new DragEvent(kind, { dataTransfer: carried, bubbles: true })
    : new ClipboardEvent(kind, { clipboardData: carried, bubbles: true });
  document.body.dispatchEvent(event);
}"""


def hand_over(page, name, content, by="drop"):
    expect(page.locator("nav [aria-current=page]")).to_be_visible()
    page.evaluate(_HAND_OVER, [by, name, base64.b64encode(content).decode()])


def choose(page, button, files):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(
        [{"name": name, "mimeType": "image/jpeg", "buffer": data} for name, data in files.items()]
    )


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def judge(page, key):
    expect(page.locator(f"[data-keys={key}]")).to_be_enabled()
    page.keyboard.press(key)


def saved(picture, format_="JPEG"):
    picture.save(file := io.BytesIO(), format_, quality=92)
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()
