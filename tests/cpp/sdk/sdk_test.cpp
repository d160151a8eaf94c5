#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <etesian/testing.hpp>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace {

using namespace etesian;
using testing::ElementsAre;
using testing::HasSubstr;

struct Row {
  int id;
  std::optional<std::string> note;
};
ETESIAN_MEMBERS(Row, id, note);

struct Table {
  std::vector<Row> rows;
  std::map<std::string, double> shares;
  std::vector<int> years;
};
ETESIAN_MEMBERS(Table, rows, shares, years);

Table make_table() { return {{{1, "東京"}, {2, std::nullopt}}, {{"a", 0.1}}, {2023, 2024}}; }

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

/// "a>b a>c".
std::string edges_of(const Dag& dag) {
  std::string text;
  for (const std::string& id : dag.task_ids()) {
    for (const std::string& parent : dag.upstream_of(id)) text += (text.empty() ? "" : " ") + parent + ">" + id;
  }
  return text;
}

TEST(Values, SurviveJson) {
  const std::string json =
      R"({"rows":[{"id":1,"note":"東京"},{"id":2,"note":null}],"shares":{"a":0.1},"years":[2023,2024]})";
  EXPECT_EQ(Value::of(make_table()).json(), json);
  EXPECT_EQ(Value::of(Value::parse(json).as<Table>()).json(), json);
  constexpr auto largest = std::numeric_limits<unsigned long long>::max();
  EXPECT_EQ(Value::parse(Value::of(largest).json()).as<unsigned long long>(), largest);
  EXPECT_EQ(Value::parse("-9223372036854775808").as<long long>(), std::numeric_limits<long long>::min());
}

TEST(Values, AreNeverConverted) {
  const struct {
    const char *json, *error;
  } cases[] = {
      {"[]", "it is a list where Table is needed"},
      {"{}", "its rows is missing where std::vector<Row> is needed"},
      {R"({"rows": [{"id": 1}, {"id": "2"}]})", R"(its rows[1].id is the string "2" where int is needed)"},
      {R"({"rows": [{"id": 1.5}]})", "its rows[0].id is the number 1.5 where int is needed"},
      {R"({"rows": [{"id": 2147483648}]})", "its rows[0].id is the number 2147483648 where int is needed"},
      {R"({"rows": [{"id": -2147483649}]})", "its rows[0].id is the number -2147483649 where int is needed"},
      {R"({"rows": [], "shares": {"a": null}})", "its shares.a is null where double is needed"},
  };
  for (const auto& c : cases) EXPECT_EQ(error_of([&] { std::ignore = Value::parse(c.json).as<Table>(); }), c.error);
  EXPECT_THROW(std::ignore = Value::parse("-1").as<unsigned>(), ValueError);
  EXPECT_THROW(std::ignore = Value::of(std::numeric_limits<double>::infinity()), ValueError);
  EXPECT_THROW(std::ignore = Value::of("\xFF").json(), ValueError);
}

TEST(Outputs, HaveATemplateAndAValueAndAddTheirEdge) {
  Dag dag("d");
  const Output<Table> table = dag.add(task("table", make_table));
  dag.add(bash("show", "echo " + table->years));
  EXPECT_EQ(edges_of(dag), "table>show");
  EXPECT_EQ(table->years.as_template().source(), "{{ ti.xcom_pull(task_ids='table')['years'] }}");

  TestRun run(dag);
  EXPECT_EQ(table.find(run.context("show")).has_value(), false);
  run.call("table");
  EXPECT_THAT(table->years.value(run.context("show")), ElementsAre(2023, 2024));
}

TEST(Outputs, CannotBeReadWithoutAnEdge) {
  Dag dag("d");
  const Output<int> one = dag.add(bash<int>("one", "echo 1"));
  const Node reader = dag.add(task("reader", [one](Context& context) { return one.value(context); }));
  TestRun run(dag);
  run.set("one", 1);
  EXPECT_THAT(error_of([&] { run.call("reader"); }), HasSubstr("that task is not upstream of this one"));
  one >> dag.add(empty_task("between")) >> reader;
  EXPECT_EQ(run.call<int>("reader"), 1);
}

TEST(Document, SaysWhatIsPulledAndDeclaredAndWhere) {
  Dag dag("d", {.defaults = {.owner = "data", .pool = "dag", .retries = 1}});
  const Output<Table> table = dag.add(task("table", make_table));
  Group group = dag.group("g", {.defaults = {.pool = "group", .retries = 2}});
  const auto count = [](const std::vector<int>& years) { return !years.empty(); };
  const int line = __LINE__ + 1;
  group.add(short_circuit("any", count, table->years).with({.retries = 3}));
  const Value tasks = dag.document()["tasks"];
  EXPECT_EQ(tasks[0]["facts"]["output"]["keys"].json(), R"(["rows","shares","years"])");
  EXPECT_EQ(tasks[1]["facts"].json(), R"({"skips":"short_circuit","pulls":[{"task_id":"table","field":"years"}]})");
  EXPECT_EQ(tasks[1]["line"].as<int>(), line);
  EXPECT_EQ(tasks[1]["owner"].json() + tasks[1]["pool"].json() + tasks[1]["retries"].json(), R"("data""group"3)");
}

TEST(Stages, FollowTheLastOneThatHasTasks) {
  const auto chain = [](Stage& stage) {
    const Node first = stage.add(empty_task("a"));
    first >> stage.add(empty_task("b"));
    stage.group("inner").add(empty_task("c"));
  };
  const Dag dag = Dag("d").stage("s", chain).stage("none", [](Stage&) {}).stage("t", chain);
  EXPECT_EQ(edges_of(dag), "s.a>s.b s.b>t.a s.inner.c>t.a t.a>t.b s.b>t.inner.c s.inner.c>t.inner.c");
}

TEST(Factory, RunsNestedListsInParallelAndOverridesOneByOne) {
  const DagFactory team({.defaults = {.owner = "data", .retries = 1}, .start_date = "2024-01-01"});
  const auto step = [](const char* id) { return empty_task(id); };
  const Dag dag = team.make("d", "@daily", {step("a"), {step("b"), {step("c"), step("d")}}, {}, step("e")},
                            {.defaults = {.retries = 0}});
  EXPECT_EQ(edges_of(dag), "a>b a>c c>d b>e d>e");
  EXPECT_EQ(dag.document()["tasks"][0]["retries"].as<int>(), 0);
  EXPECT_EQ(dag.document()["tasks"][0]["owner"].as<std::string>(), "data");
}

TEST(Building, RefusesMistakes) {
  static const Key<int> rows("rows");
  static const auto put_rows = [](Stage& stage) { stage.put(rows, stage.add(bash<int>("count", "echo 1"))); };
  static const auto idle = [](Output<int>) { return empty_task("mapped"); };
  const struct {
    void (*build)(Dag& dag, const Output<Table>& table);
    const char* error;
  } cases[] = {
      {[](Dag& dag, auto&) { dag.add(empty_task("table")); }, "already has a task or group 'table'"},
      {[](Dag& dag, auto&) { dag.add(empty_task("it's")); }, "'it's' cannot be the id of a task"},
      {[](Dag& dag, auto&) { dag.add(empty_task("t").with({.retries = -1})); }, "'t' has retries -1"},
      {[](Dag& dag, auto& table) { table >> dag.add(empty_task("t")) >> table; }, "t >> table would make a cycle"},
      {[](Dag&, auto& table) { Dag("e").add(bash("t", table)); }, "takes 'table' from another DAG"},
      {[](Dag&, auto& table) { table >> Dag("e").add(empty_task("t")); }, "joins two DAGs"},
      {[](Dag&, auto& table) { table >> together(); }, "to a param or an empty list"},
      {[](Dag& dag, auto& table) { table >> dag.group("g"); }, "'g' is used with >> while it has no tasks"},
      {[](Dag& dag, auto& table) {
         Group group = dag.group("g");
         group.add(empty_task("early"));
         table >> group;
         group.add(empty_task("late"));
       },
       "would miss those dependencies"},
      {[](Dag& dag, auto&) { dag.stage("s", [](Stage& stage) { std::ignore = stage.get(rows); }); },
       "stage 's' of DAG 'd' asks for 'rows', which no stage before it has put"},
      {[](Dag& dag, auto&) { dag.stage("s", put_rows).stage("t", put_rows); }, "stage 's' has already put 'rows'"},
      {[](Dag& dag, auto&) {
         dag.stage("s", put_rows).stage("t", [](Stage& stage) { std::ignore = stage.get(Key<long>("rows")); });
       },
       "asks for 'rows' as long, but stage 's' put it as int"},
      {[](Dag& dag, auto&) { dag.add(expand(dag.add(bash<std::vector<int>>("b", "echo []")), idle)); },
       "is mapped over the output of a command"},
      {[](Dag& dag, auto& table) {
         dag.add(expand(table->years, idle));
         dag.add(expand(table->rows, [](Output<Row>) { return empty_task("other"); }));
       },
       "a second list in the result of 'table'"},
      {[](Dag&, auto&) { std::ignore = DagFactory({.defaults = {.owner = "data"}}).make("e", {}, {}); },
       "DAG 'e' lacks essential defaults: defaults.retries, start_date"},
      {[](Dag&, auto&) { std::ignore = external_sensor("s", "e", {.failed_states = {State::success}}); },
       "names the state success twice"},
  };
  for (const auto& c : cases) {
    Dag dag("d");
    const Output<Table> table = dag.add(task("table", make_table));
    EXPECT_THAT(error_of([&] { c.build(dag, table); }), testing::AllOf(HasSubstr("sdk_test.cpp:"), HasSubstr(c.error)));
  }
}

TEST(Arguments, OutliveAViewOfThem) {
  const auto join = [](std::string_view text, std::span<const int> numbers, std::optional<std::string_view> end) {
    return std::string(text) + std::to_string(numbers.front()) + std::string(end.value_or(""));
  };
  const std::string long_text(100, 'a');
  Dag dag("d");
  dag.add(task("join", join, long_text, std::vector{7, 8}, long_text));
  EXPECT_EQ(TestRun(dag).call<std::string>("join"), long_text + "7" + long_text);
}

TEST(Arguments, MustFitTheirParameters) {
  const auto small = [](int number) { return number; };
  const auto size = [](std::optional<size_t> number) { return number.value_or(0); };
  EXPECT_THAT(error_of([&] { std::ignore = task("t", small, 5'000'000'000); }),
              testing::AllOf(HasSubstr("sdk_test.cpp:"), HasSubstr("task 't' is given 5000000000")));
  EXPECT_THAT(error_of([&] { std::ignore = task("t", size, std::optional(-1)); }), HasSubstr("is given -1"));
  Dag dag("d");
  dag.add(task("small", small, -5LL));
  dag.add(task("size", size, 5));
  dag.add(task("none", size, std::nullopt));
  TestRun run(dag);
  EXPECT_EQ(run.call<int>("small"), -5);
  EXPECT_EQ(run.call<size_t>("size"), 5);
  EXPECT_EQ(run.call<size_t>("none"), 0);
}

TEST(TestRuns, CallMappedTasksBranchesAndTheContext) {
  Dag dag("d");
  const Output<Table> table = dag.add(task("table", make_table));
  const auto label = [](Context& context, int id) {
    return context.ds() + context.variable("mark") + std::to_string(id);
  };
  dag.add(expand(table->rows, [&](Output<Row> row) { return task("label", label, row->id); }));
  const Node pick = dag.add(branch(
      "pick", [](const std::string& id) { return id; }, dag.param("way", "left")));
  Group group = dag.group("g");
  const Node join = dag.add(empty_task("join"));
  pick >> together(dag.add(empty_task("left")), group.add(empty_task("right"))) >> join;
  pick >> join;

  TestRun run(dag, {.conf = R"({"way": "g"})", .logical_date = "2024-03-05T23:59:59.5", .variables = {{"mark", "#"}}});
  run.call("table");
  EXPECT_EQ(run.call<std::string>("label", 1), "2024-03-05#2");
  run.call("pick");
  EXPECT_THAT(run.skipped(), ElementsAre("left"));
  EXPECT_THAT(error_of([&] { TestRun(dag, {.conf = R"({"way": "right"})"}).call("pick"); }),
              HasSubstr("did you mean 'g.right'?"));
}

}  // namespace
