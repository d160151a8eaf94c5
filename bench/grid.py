"""Measures the web UI's requests and its grid over a long history, and prints a Markdown table."""

import json
import shutil
import time

from playwright.sync_api import sync_playwright

from bench.engine import BenchError
from bench.options import command_line
from bench.served import CREDENTIALS, HEADING, serving, table_row

PAINTED = """window.painted = new Promise((resolve) => {
  const afterFrame = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  new MutationObserver(() => document.querySelector("[role=gridcell] svg") && afterFrame())
    .observe(document, {childList: true, subtree: true});
  setTimeout(() => resolve(null), 60000);
})"""


def requests(run_id: str) -> dict[str, str]:
    return {
        "the DAG list": "overview",
        "a search of the DAG list": "overview?search=dag_01&status=failed",
        "the large DAG's grid": "dags/wide/grid",
        "the large DAG's graph": "dags/wide/graph",
        "a run's timeline": f"dags/wide/dagRuns/{run_id}/timeline",
        "the graph across DAGs": "dependencies",
    }


def grid_times(address: str, repeats: int, rest_s: float) -> list[float]:
    """Milliseconds from the start of navigation, with an empty cache, to the first frame that has the grid's cells."""
    chromium = shutil.which("chromium")
    if not chromium:
        raise BenchError("there is no chromium on the PATH; install Debian's package of that name")
    times = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        for _ in range(repeats):
            with browser.new_context(base_url=f"http://{address}", viewport={"width": 1440, "height": 900}) as context:
                context.request.post("/api/v2/etesian/session", data=CREDENTIALS)
                context.add_init_script(PAINTED)
                page = context.new_page()
                # Chromium goes on opening the new window for a while, on the same cores.
                time.sleep(rest_s)
                page.goto("/dags/wide/grid", wait_until="commit")
                if (painted := page.evaluate("window.painted")) is None:
                    raise BenchError("the grid did not show")
                times.append(float(painted))
    return times


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--tiny", action="store_true", help="use sizes that only show that the benchmark works")
    args = parser.parse_args()
    dags, repeats, loads = (20, 3, 2) if args.tiny else (1000, 200, 11)
    with serving(args.etesian, dags) as client:
        run_id = json.loads(client.send("etesian/dags/wide/grid"))["runs"][-1]["run_id"]
        print(HEADING)
        for name, route in requests(run_id).items():
            print(table_row(f"request for {name}", client.latencies(f"etesian/{route}", repeats)), flush=True)
        for name, rest_s in ("the large DAG's grid on the screen", 1.5), ("the same while the window still opens", 0):
            print(table_row(name, grid_times(client.address, loads, rest_s), 1000))


if __name__ == "__main__":
    main()
