// A unit test that needs no engine. Any test framework would do.
#include <etesian/testing.hpp>
#include <iostream>

#include "typed_pipeline.cpp"

int main() {
  // This throws a BuildError if a stage asks for an output that no stage before it has put.
  const Dag dag = typed_pipeline();

  TestRun run(dag);
  run.set("preprocess.create_value", 5);
  const int result = run.call<Sum>("calculate.add_value").new_value;
  std::cout << "5 became " << result << "\n";
  return result == 105 ? 0 : 1;
}
