"""A picture of what a `Terminal` shows, in the colours of VS Code's terminal."""

import html
import shutil
from itertools import groupby

from hostler.testing import clean_env
from playwright.sync_api import sync_playwright

NAMES = ("background", "default", "red", "green", "brown", "blue", "magenta", "cyan")
DARK = dict(zip(NAMES, "181818 cccccc f14c4c 0dbc79 e5e510 2472c8 d670d6 11a8cd".split(), strict=True))  # noqa: SIM905
LIGHT = dict(zip(NAMES, "ffffff 333333 cd3131 107c10 949800 0451a5 bc05bc 0598bc".split(), strict=True))  # noqa: SIM905


def as_html(terminal, colours):
    screen = terminal.screen

    def style(position):
        cell = screen.buffer[position[0]][position[1]]
        rules = {
            f"color:#{colours.get(cell.fg, cell.fg)}": True,
            "font-weight:bold": cell.bold,
            "font-style:italic": cell.italics,
            "text-decoration:underline": cell.underscore,
            "opacity:.6": cell.blink,
            f"background:#{colours['default']}": position == (screen.cursor.y, screen.cursor.x),
        }
        return ";".join(rule for rule, holds in rules.items() if holds)

    def row(y):
        for css, cells in groupby(((y, x) for x in range(screen.columns)), style):
            yield f'<span style="{css}">{html.escape("".join(screen.buffer[y][x].data for _, x in cells))}</span>'

    rows = "\n".join("".join(row(y)) for y in range(screen.lines))
    box = f"margin:0;padding:16px;font:14px/19px 'DejaVu Sans Mono',monospace;background:#{colours['background']}"
    return f'<pre style="{box};display:inline-block;vertical-align:top;width:{screen.columns}ch">{rows}</pre>'


def save_picture(markup, path, home):
    chromium = shutil.which("chromium")
    assert chromium, "Chromium is missing: apt install chromium"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, env=clean_env(home)).new_page()
        page.set_content(f'<div style="width:max-content">{markup}</div>')
        page.locator("div").first.screenshot(path=path)
