#include "story.hpp"

#include "core/run_records.hpp"

namespace etesian {

void Story::given(int days, std::string_view members) {
  world.now = day(days) + std::chrono::hours(12);
  load(members);
}

void Story::load(std::string_view members, bool is_active) {
  Json document = Json::parse(R"({"format": 1, "dag_id": "d", "dialect": 3, "catchup": true,
      "schedule": {"kind": "cron_trigger", "expressions": ["@daily"]}, "start_date": "2024-01-01T00:00:00Z"})");
  document.update(Json::parse(fmt::format("{{{}}}", members)));
  happen({World::Load{document, is_active}});
}

Answer Story::ask(const Command& command) {
  happen({command});
  return last_turn.answers.at(0);
}

void Story::end(const std::string& name, const Outcome& outcome) {
  const auto process = processes.extract(name);
  if (!process) throw Failure(fmt::format("{} is not among those running: {}", name, running()));
  happen({World::Report{process.mapped().attempt_id, outcome}});
}

void Story::pass(Duration time) {
  const Instant until = world.now + time;
  while (world.core().next_wake().value_or(Instant::max()) <= until) {
    world.now = world.core().next_wake().value();
    happen({});
  }
  world.now = until;
}

void Story::restart() {
  world.crash();
  happen({});
}

void Story::happen(const std::vector<World::Event>& events) {
  last_turn = world.turn(events);
  for (const Launch& launch : last_turn.launches) {
    const std::string name =
        fmt::format("{}@{}", launch.callback ? launch.callback->name : label_of(launch.task.value()),
                    (launch.run.position() - new_year) / std::chrono::days(1) + 1);
    EXPECT_TRUE(processes.emplace(name, launch).second) << name << " is running twice";
  }
}

std::string Story::running() const {
  Names names;
  for (const auto& [name, launch] : processes) names.push_back(name);
  return fmt::format("{}", fmt::join(names, " "));
}

std::string Story::tasks_on(int number, const std::string& dag_id) {
  Names states;
  for (const TaskInstance& task : world.store.tasks(run_on(number, dag_id))) {
    states.push_back(fmt::format("{}={}", label_of(task), name_of(task.state)));
  }
  return fmt::format("{}", fmt::join(states, " "));
}

std::string Story::runs(const std::string& dag_id) {
  Names states;
  for (const auto& run : world.store.latest_runs(dag_id, -1)) states.emplace(states.begin(), name_of(run.state));
  return fmt::format("{}", fmt::join(states, " "));
}

RunKey Story::run_on(int number, const std::string& dag_id) {
  return world.store.run_at(dag_id, day(number)).value().key();
}

}  // namespace etesian
