// Shares its first stage with typed_pipeline, then maps a function over a list and branches on the total.
//
//   etesian dags test multiples
//   etesian dags test multiples --conf '{"limit": 50}'
#include <etesian/etesian.hpp>
#include <numeric>

#include "stages.hpp"

using namespace etesian;

int multiply(int value, int factor) { return value * factor; }

int add_up(const std::vector<int>& products) { return std::accumulate(products.begin(), products.end(), 0); }

std::string choose(int total, int limit) { return total > limit ? "report.over" : "report.within"; }

const Key<int> grand_total("grand_total");

void multiply_all(Stage& stage) {
  const Output<int> value = stage.get(created_value);
  const Output<std::vector<int>> products = stage.add(
      expand(std::vector{1, 2, 3}, [&](Output<int> factor) { return task("multiply", multiply, value, factor); }));
  stage.put(grand_total, stage.add(task("add_up", add_up, products)));
}

void report(Stage& stage) {
  const Output<int> total = stage.get(grand_total);
  const Output<int> limit = stage.param("limit", 100);
  const Node over = stage.add(bash("over", "echo " + total + " is over the limit"));
  const Node within = stage.add(bash("within", "echo " + total + " is within the limit"));
  stage.add(branch("choose", choose, total, limit)) >> together(over, within);
}

Dag multiples() {
  return Dag("multiples", {.tags = {"example"}})
      .stage("preprocess", preprocess)
      .stage("calculate", multiply_all)
      .stage("report", report);
}
ETESIAN_DAGS(multiples);
