"""A real browser, through Playwright's async API. The sync API would take over the tests' event loop."""

import asyncio
import shutil
from contextlib import asynccontextmanager, suppress

from playwright.async_api import async_playwright, expect

expect.set_options(timeout=60_000)  # the default of 5 seconds is too short for a busy machine


@asynccontextmanager
async def chromium():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert path, "These tests need Chromium on PATH; `make test` installs it where it can."
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@asynccontextmanager
async def profile(browser, **options):
    """A browser context with cookies of its own."""
    context = await browser.new_context(**options)
    context.set_default_timeout(60_000)
    try:
        yield context
    finally:
        await close(context)


async def close(context):
    """Closing can hang while a page is still navigating. What is left goes with the browser."""
    with suppress(TimeoutError):
        await asyncio.wait_for(context.close(), 10)


async def sign_in(page, url, username, password):
    await page.goto(f"{url}/accounts/login/")
    await page.fill("[name=login]", username)
    await page.fill("[name=password]", password)
    async with page.expect_navigation():
        await page.press("[name=password]", "Enter")
