"""A real browser, through Playwright's async API. The sync API would take over the tests' event loop."""

import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

expect.set_options(timeout=60_000)  # the default of 5 seconds is too short for a busy machine


@asynccontextmanager
async def chromium():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert path, "These tests need Chromium on PATH; `make test` installs it where it can."
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


async def sign_in(page, url, username, password):
    await page.goto(f"{url}/accounts/login/")
    await page.fill("[name=login]", username)
    await page.fill("[name=password]", password)
    async with page.expect_navigation():
        await page.press("[name=password]", "Enter")
