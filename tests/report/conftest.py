from render.chromium import browser, page  # noqa: F401
