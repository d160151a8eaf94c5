// This must not compile. Each marked line gives one error, which has the words after the mark.
#include <etesian/etesian.hpp>

using namespace etesian;

struct Stats {
  int rows;
  std::string path;
};
ETESIAN_MEMBERS(Stats, rows, path);

struct Unlisted {
  int rows;
};

struct Partly {
  int rows;
  std::optional<int> forgotten;
};
ETESIAN_MEMBERS(Partly, rows);  // error: ETESIAN_MEMBERS leaves out a member of Partly

void takes_text(const std::string&);
void takes_int(int);
void takes_two(int, int);
void may_take_int(std::optional<int>);
void may_take_bool(std::optional<bool>);
const auto takes_any = [](auto) {};
Unlisted gives_unlisted();
int gives_int();
double gives_double();
long gives_long();

void mistakes(Dag dag, Stage& stage, Output<int> number, Output<Stats> stats, Output<void> nothing, Key<int> key) {
  dag.add(task("t", takes_text, number));      // error: type of this Output is not the type of the function's parameter
  dag.add(task("t", takes_int, stats->path));  // error: type of this Output is not the type of the function's parameter
  dag.add(task("t", takes_int, stats->rowz));  // error: has no member named 'rowz'; did you mean 'rows'?
  dag.add(task("t", takes_int, 1.5));          // error: type of this argument is not the type of the function's
  dag.add(task("t", may_take_int, 2.5));       // error: type of this argument is not the type of the function's
  dag.add(task("t", may_take_bool, "false"));  // error: type of this argument is not the type of the function's
  dag.add(task("t", takes_two, number));       // error: one argument for each of its function's parameters
  dag.add(task("t", takes_int, nothing));      // error: this task returns nothing
  dag.add(bash("t", "echo " + nothing));       // error: this task returns nothing
  dag.add(task("t", gives_unlisted));          // error: this type cannot be passed between tasks
  dag.add(task("t", takes_any, number));       // error: a lambda with no `auto` parameter
  dag.add(branch("t", gives_int));             // error: a branch's function must return a task's id
  dag.add(short_circuit("t", gives_double));   // error: a short circuit's function must return bool
  dag.add(sensor("t", {}, gives_long));        // error: a sensor's function must return bool
  dag.add(task("t", takes_int, bash<int>("b", "echo 1")));      // error: pass the Output that dag.add(...) returns
  number >> empty_task("t");                                    // error: >> joins tasks that are in a DAG
  stage.put(key, stats);                                        // error: type of this Output is not the type of the Key
  dag.add(bash("t", "true").with({.retry = 1}));                // error: TaskOptions
  expand(number, [](Output<int>) { return empty_task("t"); });  // error: expand needs a std::vector
}
