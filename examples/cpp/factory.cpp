// One factory holds a team's defaults, and each DAG is an id, a schedule and a list of tasks.
//
//   etesian dags test sales_tokyo 2024-03-05
#include <etesian/etesian.hpp>

using namespace etesian;

const DagFactory data_team({
    .defaults = {.owner = "data", .retries = 1, .retry_delay = 5min},
    .start_date = "2024-01-01",
    .tags = {"example"},
});

Task<std::string> extract(const std::string& table) {
  return bash("extract_" + table, "echo extracting " + table + " for {{ ds }}");
}

std::vector<Dag> sales() {
  const std::vector<Step> steps = {
      empty_task("start"),
      {extract("orders"), extract("customers")},  // A nested list runs in parallel.
      bash("load", "echo loading").with({.execution_timeout = 10min}),
  };
  return {
      data_team.make("sales_tokyo", "0 9 * * *", steps, {.timezone = "Asia/Tokyo"}),
      data_team.make("sales_seoul", "0 9 * * *", steps, {.defaults = {.retries = 3}, .timezone = "Asia/Seoul"}),
  };
}
ETESIAN_DAGS(sales);
