"""`breakpoint()` in the test commands, at a terminal and from a pipe."""

import contextlib
import os
import pty
import select

import pytest

SOURCE = """
    from airflow.sdk import DAG, task

    with DAG("stops", schedule=None) as dag:
        @task
        def add(number):
            print("before the stop")
            breakpoint()
            print("after the stop")

        add.expand(number=[20, 30])

    with DAG("raises", schedule=None):
        @task
        def divide(number=21):
            return number / 0

        divide()

    if __name__ == "__main__":
        dag.test()
"""


class Terminal:
    def __init__(self, home, *words):
        self._home, self.text, self._read_to = home, "", 0
        self._ours, theirs = pty.openpty()
        self.process = home.spawn(*words, stdin=theirs, stdout=theirs, stderr=theirs, env={"TERM": "xterm"})
        os.close(theirs)

    def _read(self):
        with contextlib.suppress(OSError):
            while select.select([self._ours], [], [], 0)[0]:
                self.text += os.read(self._ours, 65536).decode()

    def expect(self, words):
        self._home.until(lambda: self._read() or words in self.text[self._read_to :], timeout=90)
        self._read_to = self.text.index(words, self._read_to) + len(words)

    def type(self, line):
        self.expect("(Pdb) ")
        os.write(self._ours, f"{line}\n".encode())

    def close(self):
        self._home.until(lambda: self._read() or self.process.poll() is not None, timeout=90)
        self._read()
        os.close(self._ours)
        return self.process.returncode


@pytest.mark.parametrize("words", [("dags", "test", "stops"), ("python", "dags/stops.py")], ids=" ".join)
def test_tasks_take_turns_at_the_terminal(home, words):
    home.write("stops.py", SOURCE)
    terminal = Terminal(home, *words)
    for _ in range(2):
        terminal.type("p f'is {number * 2}'")
        terminal.type("continue")
    assert terminal.close() == 0
    assert [terminal.text.count(each) for each in ("'is 40'", "'is 60'", "after the stop\r")] == [1, 1, 2]
    # No status line is drawn over a prompt.
    assert "(Pdb) \r" not in terminal.text


def test_commands_can_be_piped_in(home):
    home.write("stops.py", SOURCE)
    printed = home.run("tasks", "test", "stops", "add", "--map-index", "1", input="p number + 1\nc\n").stdout
    assert "(Pdb) 31\n" in printed
    assert "after the stop" in printed


def test_with_no_input_the_task_fails_and_does_not_hang(home):
    home.write("stops.py", SOURCE)
    assert "BdbQuit" in home.run("tasks", "test", "stops", "add", "--map-index", "0", status=1).stdout


def test_post_mortem(home):
    home.write("stops.py", SOURCE)
    terminal = Terminal(home, "tasks", "test", "raises", "divide", "--post-mortem")
    terminal.type("p number * 2")
    terminal.expect("42")
    terminal.type("continue")
    assert terminal.close() == 1
