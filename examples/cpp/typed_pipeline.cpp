// Bash gives 10, a C++ function adds 100, and the last task prints "final value is 110".
//
//   etesian dags test typed_pipeline
#include <etesian/etesian.hpp>

#include "stages.hpp"

using namespace etesian;

struct Sum {
  int new_value;
};
ETESIAN_MEMBERS(Sum, new_value);

const Key<Sum> sum("sum");

// Task factories say how a task is made.
Task<Sum> add_value(Output<int> start) {
  const auto add = [](int value) { return Sum{value + 100}; };
  return task("add_value", add, start);
}

Task<std::string> show_value(Output<int> value) { return bash("show_value", "echo final value is " + value); }

// Stages say where it goes.
void calculate(Stage& stage) { stage.put(sum, stage.add(add_value(stage.get(created_value)))); }

void postprocess(Stage& stage) { stage.add(show_value(stage.get(sum)->new_value)); }

Dag typed_pipeline() {
  return Dag("typed_pipeline", {.tags = {"example"}})
      .stage("preprocess", preprocess)
      .stage("calculate", calculate)
      .stage("postprocess", postprocess);
}
ETESIAN_DAGS(typed_pipeline);
