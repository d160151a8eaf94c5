// Everything that a DAG file needs. docs/cpp.md is the manual.
//
//   #include <etesian/etesian.hpp>
//   using namespace etesian;
//
//   Dag hello() {
//     Dag dag("hello", {.schedule = "@daily", .start_date = "2024-01-01"});
//     Output<int> answer = dag.add(task("answer", [] { return 42; }));
//     dag.add(bash("show", "echo " + answer));
//     return dag;
//   }
//   ETESIAN_DAGS(hello);
#pragma once

#include "etesian/context.hpp"
#include "etesian/dag.hpp"
#include "etesian/errors.hpp"
#include "etesian/functions.hpp"
#include "etesian/options.hpp"
#include "etesian/output.hpp"
#include "etesian/tasks.hpp"
#include "etesian/value.hpp"
