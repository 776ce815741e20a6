"""One editor window, driven as a user would drive it."""

import re
from contextlib import contextmanager
from urllib.parse import quote

from hostler.testing import eventually
from playwright.sync_api import Error, expect


class Window:
    def __init__(self, page, editor, folder):
        self.page, self.editor, self._folder = page, editor, folder
        self.status = page.locator('[id="hostler.hostler.status"]')
        self.sidebar = page.locator(".part.sidebar")
        self.picker = page.locator(".quick-input-widget")
        self.dialog = page.locator(".monaco-dialog-box")
        self.notifications = page.locator(".notifications-toasts")
        page.goto(f"{editor.url}/?folder={quote(str(folder))}")
        self.wait_for_server()

    def look(self, name):
        """Keeps a screenshot among the test's files, for a person to look at."""
        self.page.screenshot(path=self._folder.parent / f"{name}.png")

    def wait_for_server(self):
        expect(self.status.get_by_label(re.compile("^hostler: (?!Starting)"))).to_be_visible()

    def reload(self):
        with self.page.expect_navigation():
            self.command("Developer: Reload Window")
        self.wait_for_server()

    @contextmanager
    def away(self):
        """The window and its server are gone during the block. It then comes back as after a reload."""
        held = []
        self.page.route(self.page.url, lambda route: held.append(route), times=1)
        self.page.locator(".command-center-center").click()
        self.picker.locator("input[type=text]").fill(">Developer: Reload Window")
        self.picker.get_by_role("option").first.click(no_wait_after=True)
        eventually(lambda: self.page.wait_for_timeout(10) or held, "the reload")
        self.editor.end_windows()
        yield
        with self.page.expect_navigation():
            held[0].continue_()
        self.wait_for_server()

    def command(self, title):
        self.page.locator(".command-center-center").click()  # A key could go to a web view that is still loading.
        self.picker.locator("input[type=text]").fill(f">{title}")
        self.pick(title)

    def pick(self, label):
        self.picker.get_by_role("option").filter(has=self.page.get_by_text(label, exact=True)).first.click()

    def type_in_picker(self, text, prompt):
        expect(self.picker).to_contain_text(prompt)
        box = self.picker.locator("input[type=text]")
        box.fill(text)
        box.press("Enter")

    def confirm(self, button):
        self.dialog.get_by_role("button", name=button, exact=True).click()

    def open_file(self, name):
        self.page.locator(".command-center-center").click()
        self.picker.locator("input[type=text]").fill(name)
        self.pick(name)
        expect(self.page.locator(f'.monaco-editor.focused[data-uri$="{name}"]')).to_be_visible()

    def focus_editor(self, name):
        self.tab(name).click()
        expect(self.page.locator(f'.monaco-editor.focused[data-uri$="{name}"]')).to_be_visible()

    def focus_chat(self, title):
        """VS Code gives a web view the focus some time after the click, which closes a palette opened meanwhile."""
        self.tab(title).click()
        expect(self.tab(title)).to_have_attribute("aria-selected", "true")
        expect(self.chat().composer).to_be_focused()

    def show_sidebar(self):
        self.page.locator(".activitybar").get_by_role("tab", name="hostler").click()
        expect(self.sidebar).to_contain_text("hostler")

    def row(self, label):
        return self.sidebar.get_by_role("treeitem").filter(has=self.page.get_by_text(label, exact=True))

    def expect_status(self, title, status):
        expect(self.sidebar.get_by_role("treeitem", name=re.compile(f"^{title}, {status}"))).to_be_visible()

    def row_menu(self, label, item):
        """VS Code loses the row of a command while it redraws the tree, so let the last change show first."""
        self.row(label).click(button="right", position={"x": 60, "y": 10})
        entry = self.page.get_by_role("menuitem", name=item, exact=True)
        # A menu ignores clicks for its first moments.
        entry.hover()
        self.page.keyboard.press("Enter")

    def tab(self, title):
        return self.page.locator(".tabs-container").get_by_role("tab", name=title)

    def view(self, selector):
        """The page of the web view in sight that holds `selector`."""

        def find():
            for frame in self.page.frames:
                try:
                    outer = frame.parent_frame and frame.parent_frame.parent_frame and frame.parent_frame
                    if outer and frame.locator(selector).count() and outer.frame_element().is_visible():
                        return frame
                except Error:  # It was removed meanwhile.
                    continue
            self.page.wait_for_timeout(10)  # Lets Playwright hear of new frames.
            return None

        return eventually(find, f"a web view with {selector}")

    def chat(self, having="#composer"):
        return Chat(self.view(f".chat:has({having})"))

    def open_chat(self, title):
        self.command("hostler: Open Session…")
        self.pick(title)
        expect(self.tab(title[:20])).to_have_attribute("aria-selected", "true")
        return self.chat()

    def expect_codex_to_show(self, text):
        terminal = self.page.locator(".xterm-rows")

        def shows():
            screen = " ".join(terminal.inner_text().split())
            if "Use existing model" in screen:  # It offers a newer one first, and may drop an early key.
                self.page.locator(".xterm-helper-textarea").press("2", delay=500)
            return text in screen

        eventually(shows, f"Codex to show {text!r}")

    def diff_editor(self):
        """The text of its two sides."""
        editor = self.page.locator(".monaco-diff-editor:visible")
        return editor.locator(".editor.original .view-lines").first, editor.locator(".editor.modified .view-lines").last


class Chat:
    def __init__(self, frame):
        self.frame = frame
        self.locator = frame.locator
        self.composer = frame.get_by_role("textbox", name="Message", exact=True)
        self.log = frame.get_by_role("log")
        self.prompts = frame.locator(".prompt-text")
        self.messages = frame.locator(".message")
        self.finished = frame.locator(".turn-done")

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=isinstance(name, str))

    def send(self, text, key="Enter"):
        self.composer.fill(text)
        self.composer.press(key)
        expect(self.composer).to_have_value("")
