"""Label Studio's pages in Chromium. Run as a module, it installs a browser if the machine has none."""

import shutil
import subprocess
import sys

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--disable-gpu",
    # Blocking requests one by one would turn off the cache, and each page would compile Label Studio's scripts anew.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def system_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def log_in(page, url, email, password, to=""):
    """`to` is the path of the first page to show, which spares loading the list of projects."""
    page.goto(f"{url}/user/login/?next={to}")
    page.fill("input[name=email]", email)
    page.fill("input[name=password]", password)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(lambda address: "/user/login" not in address)


def served_task(page, action):
    """Do something on the page, and give the task that the server sends next."""
    with page.expect_response(lambda response: "id=next_task" in response.url) as answer:
        action()
    return answer.value.json()


if __name__ == "__main__" and system_chromium() is None:
    subprocess.run([sys.executable, "-m", "playwright", "install", "--with-deps", "chromium"], check=True)
