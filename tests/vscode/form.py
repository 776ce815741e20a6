"""The agent form, driven as a user would drive it."""

import re

from playwright.sync_api import expect


class Form:
    def __init__(self, window, command=None):
        if command:
            window.command(f"hostler: {command}")
        self.window, self.frame = window, window.view("form")
        self.footer = self.frame.locator("footer")
        self.problems = self.frame.locator(".problem.error")

    def field(self, label, within=None):
        return (within or self.frame).get_by_label(label, exact=True).and_(self.frame.locator("input,select,textarea"))

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=True)

    def group(self, name, within=None):
        return (within or self.frame).get_by_role("group", name=name, exact=True)

    def toggle(self, section):
        self.frame.locator("summary").get_by_text(section, exact=True).last.click()

    def add(self, label, within=None):
        """Adds a row to a list, and returns the row."""
        rows = (within or self.frame).get_by_role("group", name=re.compile(rf"^{label} \d+$"))
        count = rows.count()
        (within or self.frame).get_by_role("button", name=f"Add to {label}").click()
        expect(rows).to_have_count(count + 1)
        return rows.nth(count)

    def paste(self, box, text):
        box.click()
        self.window.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        box.press("Control+v")
