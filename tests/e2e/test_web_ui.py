"""The web UI in a real browser, against the real service."""

import re
import shutil

import pytest
from api_kit import admin_password
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

HEAD = """
import os, pathlib
from datetime import datetime
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Param, TaskGroup, task
"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "install Debian's chromium, as ./dev test does"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


class Visitor:
    """Someone at a browser. A script error, a breach of the content policy or a request elsewhere fails the test."""

    def __init__(self, home, page):
        self.home, self.page, self.base, self.faults = home, page, None, []
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("console", lambda message: "Content Security" in message.text and self.faults.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith((self.base, "data:")) or self.faults.append(request.url)
        )

    def serve(self, source="", base_path="", dags=()):
        self.home.env["AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION"] = "false"
        (self.home.dags / "dags.py").write_text(HEAD + re.sub(r"(?m)^ {8}", "", source))
        self.home.run("dags", "reserialize")
        for dag_id in dags:
            self.home.run("dags", "trigger", dag_id, "--run-id", "first+1")
        self.home.start({"AIRFLOW__API__BASE_URL": f"http://localhost{base_path}"})
        self.base = self.home.url + base_path

    def sign_in(self, path="/", username="admin", password=None):
        self.page.goto(self.base + path)
        self.page.get_by_label("Username").fill(username)
        password = password or admin_password(self.home)
        self.page.get_by_label("Password").fill(password)
        self.page.keyboard.press("Enter")

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()

    def open(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        return self.page.get_by_role("dialog")

    def confirm(self, verb):
        self.page.get_by_role("dialog").get_by_role("button", name=verb, exact=True).click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def cell(self, task_id, state):
        return self.page.get_by_role("gridcell", name=re.compile(rf"^{task_id} in .*: {state}$"))


@pytest.fixture
def visitor(home, browser):
    with browser.new_context(viewport={"width": 1440, "height": 900}, reduced_motion="reduce") as context:
        visitor = Visitor(home, context.new_page())
        yield visitor
    assert visitor.faults == []


def test_from_sign_in_to_a_failed_task_and_back_to_green(home, visitor):
    visitor.serve(
        """
        with DAG("billing", schedule=None):
            extract = BashOperator(task_id="extract", bash_command="echo once >> $OUT/extract")
            load = BashOperator(task_id="load", bash_command="cat $OUT/ledger")
            extract >> load >> BashOperator(task_id="report", bash_command="true")
        """,
        dags=["billing"],
    )
    page = visitor.page
    visitor.sign_in(password="not the password")
    expect(page.get_by_role("alert")).to_be_visible()
    visitor.sign_in()
    visitor.follow("billing")

    visitor.cell("report", "upstream failed").click()
    why = page.get_by_role("region", name="Why")
    expect(why).to_contain_text("load")
    expect(why).to_contain_text("No such file or directory")
    visitor.cell("load", "failed").click()
    expect(page.get_by_role("log")).to_contain_text("No such file or directory")

    (home.out / "ledger").write_text("42 rows\n")
    expect(visitor.open("Resume").get_by_role("listitem")).to_have_text([re.compile("^load"), re.compile("^report")])
    visitor.confirm("Resume")
    expect(visitor.cell("load", "success")).to_be_visible()
    expect(visitor.cell("report", "success")).to_be_visible()
    expect(page.get_by_role("columnheader", name="Run first+1: success")).to_be_visible()
    expect(why).to_have_count(0)
    expect(page.get_by_role("log")).to_contain_text("42 rows")
    page.get_by_role("link", name="Try 1").click()
    expect(page.get_by_role("log")).to_contain_text("No such file or directory")
    assert home.lines("extract") == ["once"]


def test_a_triggered_run_is_followed_live_under_a_base_path(home, visitor):
    visitor.serve(
        """
        params = {"rate": 1.0, "id": 2**70, "days": Param(3, type="integer", minimum=1), "dry": False,
                  "region": Param("eu", enum=["eu", "jp"]), "pair": (1, 2)}
        with DAG("export", schedule=None, params=params, doc_md="**Nightly** <img src=//example.com/x>"):
            @task
            def write(params):
                import time
                print("waiting <b>for</b> the gate", flush=True)
                while not pathlib.Path(os.environ["OUT"], "gate").exists():
                    time.sleep(0.05)
                print("got", dict(params))
                return 2**70
            write()
        """,
        base_path="/ops/flow",
    )
    page = visitor.page
    visitor.sign_in("/dags/export/about")
    expect(page.get_by_text("Nightly <img src=//example.com/x>")).to_be_visible()

    form = visitor.open("Trigger")
    form.get_by_label("days").fill("0")
    form.get_by_role("button", name="Trigger").click()
    expect(form.get_by_role("alert")).to_contain_text("days")
    form.get_by_label("days").fill("7")
    form.get_by_label("region").select_option(label="jp")
    form.get_by_label("dry").check()
    visitor.confirm("Trigger")

    visitor.cell("write", "running").click()
    log = page.get_by_role("log")
    expect(log).to_contain_text("waiting <b>for</b> the gate")
    (home.out / "gate").touch()
    expect(log).to_contain_text(f"'rate': 1.0, 'id': {2**70}, 'days': 7, 'dry': True, 'region': 'jp', 'pair': (1, 2)")
    page.keyboard.press("/")
    page.keyboard.type("THE GATE")
    expect(log.locator(".line")).to_have_count(1)

    visitor.follow("XComs")
    page.reload()
    expect(page.get_by_role("complementary")).to_contain_text(str(2**70))
    visitor.follow("Graph")
    expect(page.get_by_role("link", name="success write")).to_be_visible()


def test_groups_mapped_tasks_and_a_long_grid_from_the_keyboard(home, visitor):
    visitor.serve(
        """
        def page_someone(context):
            raise RuntimeError("the pager is down")

        with DAG("wide", schedule=None):
            with TaskGroup("fan"):
                each = BashOperator.partial(task_id="each", on_failure_callback=page_someone)
                each.expand(bash_command=["true", "false"])
            for number in range(300):
                EmptyOperator(task_id=f"t{number}")
        """,
        dags=["wide"],
    )
    page = visitor.page
    # The address that ti.log_url gives.
    visitor.sign_in("/dags/wide/runs/first%2B1/tasks/fan.each/mapped/1?try_number=1")
    panel = page.get_by_role("complementary")
    expect(panel.get_by_role("heading", name="fan.each[1]")).to_be_visible()
    expect(panel.get_by_role("alert")).to_contain_text("the pager is down")
    page.keyboard.press("Escape")
    expect(panel).to_have_count(0)

    page.get_by_role("grid").focus()
    for key in "Home", "ArrowDown", "Enter", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(panel).to_contain_text("2 mapped instances")
    expect(visitor.cell("fan.each", "failed")).to_be_visible()
    expect(visitor.cell("t299", "success")).to_have_count(0)
    page.keyboard.press("End")
    page.keyboard.press("Enter")
    expect(visitor.cell("t299", "success")).to_be_in_viewport()
    assert page.get_by_role("row").count() < 100

    visitor.open("Mark").get_by_role("radio", name="skipped").check()
    visitor.confirm("Mark as skipped")
    expect(visitor.cell("t299", "skipped")).to_be_visible()
    expect(visitor.open("Clear").get_by_role("listitem")).to_have_text([re.compile("^t299")])
    visitor.confirm("Clear")
    expect(visitor.cell("t299", "success")).to_be_visible()


def test_an_approval_is_answered_with_its_form(home, visitor):
    visitor.serve(
        """
        from airflow.providers.standard.operators.hitl import ApprovalOperator
        from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator

        with DAG("payout", schedule=None):
            form = {"cap": Param(10, type="integer")}
            ask = ApprovalOperator(task_id="ask", subject="Pay the suppliers?", params=form)
            pay = BashOperator(task_id="pay", bash_command="echo {{ ti.xcom_pull('ask').params_input.cap }} > $OUT/cap")
            ask >> pay >> TriggerDagRunOperator(task_id="tell", trigger_dag_id="receipts")
        receipts = DAG("receipts", schedule=None)
        """,
        dags=["payout"],
    )
    page = visitor.page
    visitor.sign_in("/approvals")
    question = page.get_by_role("region", name="Pay the suppliers?")
    question.get_by_label("cap").fill("25")
    question.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Nothing waits for an answer")).to_be_visible()
    assert home.until(lambda: home.lines("cap")) == ["25"]

    visitor.follow("Dependencies")
    expect(page.get_by_role("link", name="receipts")).to_be_visible()
    page.get_by_role("link", name="payout").click()
    visitor.follow("Gantt")
    visitor.follow("ask: success")
    expect(question).to_contain_text("Approve by admin")


def test_a_backfill_takes_its_dates_in_the_chosen_zone(home, visitor):
    visitor.serve("""
        dates = {"start_date": datetime(2024, 1, 1), "end_date": datetime(2024, 3, 31)}
        with DAG("daily", schedule="@daily", is_paused_upon_creation=True, **dates):
            EmptyOperator(task_id="only")
        """)
    page = visitor.page
    visitor.sign_in("/dags/daily")
    page.get_by_label("Time zone").focus()
    page.get_by_label("Time zone").select_option("Asia/Tokyo")
    form = visitor.open("Backfill")
    form.get_by_label("From (Asia/Tokyo)").fill("2024-03-01T09:00")
    form.get_by_label("To (Asia/Tokyo)").fill("2024-03-03T08:59")
    expect(form.get_by_role("listitem")).to_have_text(["2024-03-01 09:00:00", "2024-03-02 09:00:00"])
    visitor.confirm("Start the backfill")
    assert [run["logical_date"][:10] for run in home.runs("daily")] == ["2024-03-01", "2024-03-02"]
    page.get_by_role("switch").click()
    expect(page.get_by_role("cell", name="ended")).to_be_visible()


def test_a_held_schedule_shows_the_line_that_settles_it(home, visitor):
    home.write("either.py", "from airflow import DAG\ndag = DAG('either', schedule='@daily')")
    visitor.serve()
    visitor.sign_in()
    expect(visitor.page.get_by_text("held", exact=True)).to_be_visible()
    visitor.follow("either")
    expect(visitor.page.get_by_role("alert")).to_contain_text(f"echo 2 > {home.dags}/.etesian-default-dialect")
    home.write(".etesian-dialect", "3")
    expect(visitor.page.get_by_role("alert")).to_have_count(0)


def test_managing_values_and_users_and_seeing_a_broken_file(home, visitor):
    visitor.serve('idle = DAG("idle", schedule=None)')
    page = visitor.page
    visitor.sign_in("/variables")
    form = visitor.open("Add a Variable")
    form.get_by_label("Key").fill("売上/api_token")
    form.get_by_label("Value").fill("s3cret-value")
    visitor.confirm("Save")
    expect(page.get_by_role("cell", name="***")).to_be_visible()
    visitor.open("Edit 売上/api_token").get_by_label("Description").fill("for the shop")
    visitor.confirm("Save")
    assert home.run("variables", "get", "売上/api_token").stdout == "s3cret-value\n"

    visitor.follow("Connections")
    form = visitor.open("Add a Connection")
    for label, text in {"Id": "dwh", "Type": "postgres", "Password": "hunter22"}.items():
        form.get_by_label(label, exact=True).fill(text)
    visitor.confirm("Save")
    visitor.open("Edit dwh").get_by_label("Host").fill("db.internal")
    visitor.confirm("Save")
    (stored,) = home.rows("connections", "get", "dwh")
    assert (stored["host"], stored["password"]) == ("db.internal", "hunter22")
    visitor.open("Delete dwh")
    visitor.confirm("Delete")
    expect(page.get_by_text("Nothing here yet")).to_be_visible()

    visitor.follow("Pools")
    visitor.open("Edit default_pool").get_by_label("Slots", exact=True).fill("9")
    visitor.confirm("Save")
    expect(page.get_by_role("cell", name="0 of 9")).to_be_visible()

    visitor.follow("Users")
    form = visitor.open("Add a user")
    form.get_by_label("Username").fill("reader")
    form.get_by_label("Password").fill("a long password")
    visitor.confirm("Save")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Username")).to_be_visible()
    visitor.sign_in(username="reader", password="a long password")
    expect(page.get_by_role("switch")).to_be_disabled()
    expect(page.get_by_role("button", name="Trigger")).to_have_count(0)
    expect(page.get_by_role("link", name="Variables")).to_have_count(0)

    home.write("broken.py", "from airflow.sdk import DAG\nDAG('x', shedule=None)\n")
    expect(page.get_by_role("alert")).to_contain_text("1 file failed to load")
    visitor.follow("See the problems")
    expect(page.get_by_role("main")).to_contain_text("shedule")
    home.write("sleepy.py", HEAD + 'BashOperator(task_id="t", bash_command="true", pool="absent", dag=(d := DAG("d")))')
    expect(page.get_by_role("main")).to_contain_text("there is no pool 'absent'")
    expect(page.get_by_role("link", name="Problems")).to_have_text("Problems2")

    home.run("users", "delete", "-u", "reader")
    expect(page.get_by_label("Username")).to_be_visible()
