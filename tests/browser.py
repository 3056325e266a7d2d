"""Drive a page in headless Chromium."""

import html
import json
import re
import shutil


def run_in_page(outside, folder, page, script):
    """What the body of a JavaScript function returns, once the page has loaded without errors."""
    watch = "<script>const errors = []; onerror = (message) => errors.push(message);</script>"
    probe = f"""<script>
        const value = (() => {{ {script} }})();
        document.body.innerHTML = "<output></output>";
        document.querySelector("output").textContent = JSON.stringify({{ value, errors }});
    </script>"""
    path = folder / "page.html"
    path.write_text(page.replace("<body>", f"<body>{watch}", 1) + probe, "utf-8")
    dom = outside(
        shutil.which("chromium-browser") or "chromium",
        *("--headless", "--no-sandbox", "--disable-gpu", "--window-size=1280,900"),
        *("--disable-background-networking", "--disable-component-update", "--no-first-run"),
        *(f"--user-data-dir={folder / 'profile'}", "--dump-dom", path.as_uri()),
    )
    printed = re.search(r"<body><output>(.*)</output>", dom)
    assert printed, "the script did not reach its end"
    answer = json.loads(html.unescape(printed[1]))
    assert not answer["errors"]
    return answer["value"]
