"""A reviewer's steps in Firefox. Playwright drives only its own build of it, so this speaks Firefox's Marionette."""

import json
import shutil
import socket
import subprocess
import time

import pytest
from pages import stopped_early
from synthetic_runs import GOOD, MIDDLING, save

from auditkit.report import write_report

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.fixture
def firefox(tmp_path):
    """A function that sends one command to a new headless Firefox, and returns its value."""
    if FIREFOX is None:
        pytest.skip("no Firefox on PATH")
    (tmp_path / "user.js").write_text('user_pref("marionette.port", 0);')
    arguments = [FIREFOX, "--headless", "--marionette", "--offline", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port, deadline = tmp_path / "MarionetteActivePort", time.monotonic() + 120
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
                stream = connection.makefile("rb")

                def receive():
                    return json.loads(stream.read(int(b"".join(iter(lambda: stream.read(1) or b":", b":")))))

                def send(command, **parameters):
                    message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
                    connection.sendall(b"%d:%s" % (len(message), message))
                    _, _, error, result = receive()
                    assert error is None
                    return result and result.get("value")

                receive()
                send("NewSession")
                yield send
        finally:
            process.terminate()


def test_the_list_the_search_back_and_the_narrow_layout_work_in_firefox(firefox, tmp_path):
    write_report(save(stopped_early({"good": GOOD, "middling": MIDDLING}, 20), tmp_path / "run"))

    def script(code):
        return firefox("ExecuteScript", script=f"const $ = (it) => document.querySelector(it); {code}", args=[])

    firefox("SetWindowRect", width=1280, height=1000)
    firefox("Navigate", url=(tmp_path / "run" / "report.html").as_uri())
    assert script("return $('.overview').offsetWidth") == 300
    name, height = script(
        """$('#more').click();
        const link = $('.document:nth-child(8) h3 a');
        link.focus();
        const place = [link.textContent, scrollY];
        link.click();
        return place"""
    )
    assert script("return $('#count').textContent") == f"Showing {name.lower()} alone."
    assert script("return $('.panels').getBoundingClientRect().width") > 300
    firefox("Back")
    assert script("return [document.activeElement.textContent, scrollY]") == [name, pytest.approx(height, abs=1)]
    script("$('#search').value = 'Row 12'; $('#search').dispatchEvent(new Event('input', {bubbles: true}))")
    assert script("return [...document.querySelectorAll('.document h3')].map(each => each.textContent)") == ["Row 12"]
    firefox("SetWindowRect", width=500, height=800)
    assert script("return document.documentElement.scrollWidth <= innerWidth && innerWidth <= 500")
