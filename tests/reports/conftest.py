from rendering.chromium import browser, page  # noqa: F401
