"""How long a C++ DAG file takes to compile, and how far apart chained C++ tasks run.

python -m bench.cpp --etesian PATH
"""

import shutil
import statistics
import tempfile
from pathlib import Path

from bench.commands import timed
from bench.engine import Home, standalone
from bench.figures import median_gap
from bench.options import command_line

EXAMPLES = Path(__file__).resolve().parents[1] / "examples/cpp"

# Each task takes the one before's result, so a gap includes storing and reading an XCom.
CHAIN = """
#include <cstdio>
#include <cstdlib>
#include <etesian/etesian.hpp>
using namespace etesian;

int stamp(int count) {
  std::FILE* stamps = std::fopen(std::getenv("STAMPS"), "a");
  std::fprintf(stamps, "%.6f\\n", Duration(std::chrono::system_clock::now().time_since_epoch()).count());
  std::fclose(stamps);
  return count + 1;
}

Dag chain() {
  Dag dag("chain");
  Output<int> last = dag.add(task("t0", stamp, 0));
  for (int at = 1; at < LENGTH; ++at) last = dag.add(task("t" + std::to_string(at), stamp, last));
  return dag;
}
ETESIAN_DAGS(chain);
"""


def load_times(home: Home, repeats: int) -> tuple[float, float]:
    """Milliseconds to load typed_pipeline.cpp after an edit, and again from the cache."""
    shutil.copy(EXAMPLES / "stages.hpp", home.path / "dags")
    source = (EXAMPLES / "typed_pipeline.cpp").read_text()
    compiled, cached = [], []
    for repeat in range(repeats):
        (home.path / "dags/typed_pipeline.cpp").write_text(f"{source}// edit {repeat}\n")
        compiled.append(timed(home, "dags", "reserialize"))
        cached.append(timed(home, "dags", "reserialize"))
    home.run("dags", "test", "typed_pipeline")
    return statistics.median(compiled), statistics.median(cached)


def gaps(home: Home, length: int) -> tuple[float, float]:
    """The median milliseconds from one task's start to the next's, in `dags test` and in the service."""
    (home.path / "dags/chain.cpp").write_text(CHAIN.replace("LENGTH", str(length)))
    home.run("dags", "test", "chain")
    in_test = median_gap(home.take_stamps(length))
    with standalone(home) as service:
        home.run("dags", "trigger", "chain")
        service.wait_for("the chain", lambda: home.stamp_count() >= length)
    return in_test, median_gap(home.take_stamps(length))


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="how many times to compile")
    parser.add_argument("--length", type=int, default=100, help="how many tasks the chain has")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compiled, cached = load_times(Home(options.etesian, Path(folder, "load")), options.repeats)
        in_test, in_service = gaps(Home(options.etesian, Path(folder, "chain")), options.length)
    print("| Median | Measured | Target |\n|---|---|---|")
    print(f"| compile, link and load `typed_pipeline.cpp` | {compiled / 1000:.1f} s | under 5 s |")
    print(f"| load it from the cache | {cached:.0f} ms | |")
    print(f"| gap in a chain of {options.length} C++ tasks, service | {in_service:.1f} ms | at most 5 ms |")
    print(f"| the same in `dags test` | {in_test:.1f} ms | at most 5 ms |")


if __name__ == "__main__":
    main()
