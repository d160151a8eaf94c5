"""The fork server, warm interpreters and the life of a child."""

import os
import signal


def wait_for_exit(interpreter, child):
    while (report := interpreter.receive())["pid"] != child.pid:
        pass
    return os.waitstatus_to_exitcode(report["status"])


def test_a_child_leads_its_own_session_and_exits_when_its_channel_closes(worker):
    child = worker.interpreter.fork()
    assert os.getsid(child.pid) == child.pid
    assert sorted(os.listdir(f"/proc/{child.pid}/fd"), key=int)[:3] == ["0", "1", "2"]
    assert len(os.listdir(f"/proc/{child.pid}/fd")) == 4
    child.close()
    assert wait_for_exit(worker.interpreter, child) == 0


def test_a_crash_is_reported_with_its_line(worker):
    worker.write("import ctypes\nctypes.string_at(0)")
    child = worker.do("load")
    assert child.done is None
    assert wait_for_exit(worker.interpreter, child) == -signal.SIGSEGV
    assert 'd.py", line 5' in child.output


def test_a_warm_interpreter_imports_once_and_attempts_share_nothing(worker):
    worker.write_task("""
        import random
        print("imported")
        calls = []
        def f():
            calls.append(1)
            return [len(calls), random.random()]
    """)
    warm = worker.warm()
    first, second = worker.do(parent=warm), worker.do(parent=warm)
    assert (first.result[0], second.result[0]) == (1, 1)
    assert first.result[1] != second.result[1]
    assert "imported" in warm.output
    assert "imported" not in first.output
    assert wait_for_exit(warm, second) == 0


def test_a_broken_file_is_not_kept_warm_and_fails_an_attempt_with_its_line(worker):
    worker.write("raise ValueError('broken')")
    assert worker.do("warm").done["ok"] is False
    done = worker.do().done
    assert done["outcome"] == "failed"
    assert "d.py:4" in done["error"]
    assert "broken" in done["error"]


def test_a_helper_saved_twice_in_a_second_is_read_anew(worker):
    worker.write_task("import sys\nsys.dont_write_bytecode = False\nimport quick\nf = lambda: quick.VALUE")
    for value in (1, 2):
        os.utime(worker.write(f"VALUE = {value}", "quick.py"), (1000, 1000))
        assert worker.do().result == value


def test_the_dags_config_and_plugins_folders_are_importable_but_the_working_folder_is_not(worker):
    for folder in ("config", "plugins", "."):
        worker.write(f"NAME = {folder!r}", f"../{folder}/in_{folder.strip('.')}.py")
    worker.write_task("""
        import importlib.util, in_config, in_plugins
        f = lambda: [in_config.NAME, in_plugins.NAME, importlib.util.find_spec("in_")]
    """)
    assert worker.do().result == ["config", "plugins", None]


def test_threads_pools_and_exit_handlers_finish_before_done(worker):
    worker.write_task("""
        import atexit, threading, time
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor()
        def late(text):
            time.sleep(0.1)
            print(text)
        def f():
            atexit.register(print, "at exit")
            threading.Thread(target=late, args=["thread"]).start()
            threading.Thread(target=time.sleep, args=[600], daemon=True).start()
            pool.submit(late, "pool")
    """)
    output = worker.do().output
    assert "thread" in output
    assert "pool" in output
    assert output.endswith("at exit\n")


def test_threads_and_forked_children_can_all_make_requests(worker):
    worker.store.variables = {f"k{n}": str(n) for n in range(40)}
    worker.write_task("""
        from multiprocessing import get_context, pool as pools
        from airflow.models import Variable
        def read(n):
            return int(Variable.get(f"k{n}"))
        def f():
            with get_context("fork").Pool(4) as processes, pools.ThreadPool(4) as threads:
                both = [pool.map_async(read, range(40), 1) for pool in (processes, threads)]
                return [each.get() for each in both]
    """)
    assert worker.do().result == [list(range(40))] * 2


def test_output_is_in_order_and_a_traceback_has_only_the_users_frames(worker):
    worker.write_task("""
        import logging, os, sys
        def f(task):
            print("1 風")
            logging.info("2")
            task.log.warning("3")
            os.system("echo 4")
            print("5", file=sys.stderr)
            logging.debug("unseen")
            raise ValueError("bad\\ncargo")
    """)
    child = worker.do()
    assert [line.rpartition(" - ")[2] for line in child.output.splitlines()[:5]] == ["1 風", "2", "3", "4", "5"]
    assert [line.split("/")[-1] for line in child.output.splitlines() if "File " in line] == ['d.py", line 13, in f']
    assert child.done["error"] == "ValueError: bad"
    assert "unseen" not in child.output
    worker.store.settings["logging", "logging_level"] = "debug"
    assert "unseen" in worker.do().output


def test_render_and_check_conf(worker):
    worker.write_task(
        "from airflow.sdk import Param\nf = print",
        "op_args=['{{ params.n }} {{ ds }}']",
        "params={'n': Param(1, type='integer')}",
    )
    assert dict(worker.do("render").done["fields"])["op_args"] == "['1 2024-03-05']"
    assert "'ds' is undefined" in worker.do("render", run={"logical_date": None}).done["error"]
    assert worker.do("check_conf", conf='{"n": 2}').done["error"] is None
    assert "'two'" in worker.do("check_conf", conf='{"n": "two"}').done["error"]
