"""Strings that test escaping: non-ASCII text and formula, HTML and template injection."""

INJECTION_NAMES = ["幸福路", "=1+1", "{=1+1}", "<img src=x onerror=alert(1)>{{7*7}}"]
