"""Text that would run, fetch or end its element if a page took it for markup."""

HOSTILE = '</script><img src=x onerror="window.ran=1">{{7*7}}<!--'
TOPIC = f"health{HOSTILE}"
