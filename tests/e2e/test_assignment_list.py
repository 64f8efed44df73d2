"""Test Fetch, Validate, Submit and Shut Down in one JupyterLab whose saves take two seconds."""

import sys

import nbformat
import pytest
from playwright.sync_api import expect

from tests.support import lab
from tests.support.assignments import make_doubling_cells, make_empty_course, make_release_copy, write_source

# Each save takes one second to reach the server, and its reply takes another.
DELAY_SAVES = """() => {
    const manager = window.jupyterapp.serviceManager.contents, save = manager.save.bind(manager);
    const sleep = () => new Promise(resolve => setTimeout(resolve, 1000));
    manager.save = async (...args) => {
        if (window.failSaves) throw new Error('The disk is full');
        await sleep();
        const model = await save(...args);
        window.writeCount = (window.writeCount ?? 0) + 1;
        await sleep();
        return model;
    };
}"""
VALIDATE_DURING_SAVE = """async () => {
    const panel = jupyterapp.shell.currentWidget, writeCount = window.writeCount;
    panel.context.save();
    while (window.writeCount === writeCount) await new Promise(resolve => setTimeout(resolve, 10));
    [...panel.model.cells].find(cell => cell.sharedModel.source.includes('def double')).sharedModel.source =
        'def double(x): return 2 * x';
    [...panel.toolbar.children()].find(item => item.node.textContent === 'Validate').buttonCallback();
}"""


def select_tab(page, name):
    page.locator(".lm-DockPanel-tabBar").get_by_text(name, exact=True).click()


def type_answer(page, source):
    select_tab(page, "problem.ipynb")
    page.locator(".jp-CodeCell:visible .cm-content").first.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(source)


def read_dialog(page):
    """Close the open dialog, and return its text."""
    text = page.locator(".jp-Dialog").inner_text()
    page.locator(".jp-Dialog-button").last.click()
    return text


@pytest.mark.skipif(sys.platform == "win32", reason="nbgrader has no exchange on Windows")
def test_last_keystroke_is_saved_before_validate_submit_and_shut_down(tmp_path):
    course, exchange = make_empty_course(tmp_path), tmp_path / "exchange/kernellab"
    write_source(course, make_doubling_cells("assert double(2) == 4"))
    (exchange / "outbound/quiz").mkdir(parents=True)
    (exchange / "inbound").mkdir()
    nbformat.write(make_release_copy(course), exchange / "outbound/quiz/problem.ipynb")
    (tmp_path / "home/config").mkdir(parents=True)
    (tmp_path / "home/config/jupyter_lab_config.json").write_text(
        '{"LabApp": {"expose_app_in_browser": true}}'
    )
    arguments = ["start", tmp_path / "student", "--exchange", exchange.parent]
    with lab.open_jupyterlab(arguments, tmp_path / "home") as page:
        lab.wait_for_notebook(page, "welcome.ipynb")
        page.locator("#jp-MainMenu").get_by_text("Nbgrader").click()
        expect(menu_items := page.locator(".lm-Menu .lm-Menu-itemLabel:visible")).to_have_text(
            ["Assignment List"]
        )
        menu_items.click()
        page.get_by_role("button", name="Fetch", exact=True).click()
        (submit_button := page.get_by_role("button", name="Submit", exact=True)).wait_for()
        page.evaluate(DELAY_SAVES)
        page.evaluate("void jupyterapp.commands.execute('docmanager:open', {path: 'quiz/problem.ipynb'})")
        validate_button = lab.wait_for_notebook(page, "problem.ipynb").get_by_text("Validate", exact=True)

        type_answer(page, "def double(x): return x")
        validate_button.click()
        assert "not ready: 0 of 1 visible tests pass" in read_dialog(page)

        # Edit and validate while an earlier save has written the file, and is waiting for its reply.
        page.evaluate(VALIDATE_DURING_SAVE)
        message = read_dialog(page)
        assert "ready to hand in: 1 of 1" in message and "by hand are not judged yet" in message

        page.evaluate("window.failSaves = true")
        type_answer(page, "def double(x): return x + x  # submitted")
        select_tab(page, "Assignments")
        submit_button.click()
        while "Assignment not submitted" not in (message := read_dialog(page)):
            assert "The disk is full" in message
        assert not list(exchange.glob("inbound/*"))
        page.evaluate("window.failSaves = false")
        submit_button.click()
        lab.wait_until(lambda: list(exchange.glob("inbound/*/timestamp.txt")))
        assert "# submitted" in next(exchange.glob("inbound/*/problem.ipynb")).read_text("utf-8")

        type_answer(page, "def double(x): return x + x  # last edit")
        lab.select_menu_item(page, "File", "Shut Down")
        with page.expect_response(lambda response: "/api/shutdown" in response.url):
            page.locator(".jp-Dialog").get_by_role("button", name="Shut Down").click()
        assert "# last edit" in (tmp_path / "student/quiz/problem.ipynb").read_text("utf-8")
