#include "simulation.hpp"

#include "base/text.hpp"
#include "core/run_records.hpp"
#include "dice.hpp"
#include "mappers.hpp"
#include "referee.hpp"
#include "store/approvals.hpp"
#include "store/database.hpp"

namespace etesian {
namespace {

using namespace std::chrono_literals;

class Simulation {
 public:
  Simulation(unsigned seed, bool tells, Store empty)
      : dice_(seed), tells_(tells), has_partitions_(seed % 5 == 3), world_(1 + dice_.below(4), std::move(empty)) {}

  Store run() {
    std::vector<World::Event> events{Command(SetPools{{{.name = "narrow", .slots = 2}}})};
    for (const char* dag_id : {"d0", "d1"}) {
      files_[dag_id] = {.depends_on_past = dice_.one_in(3), .catchup = !dice_.one_in(4)};
      events.emplace_back(edit(dag_id));
    }
    for (const std::string& dag_id : has_partitions_ ? Names{"p0", "p1"} : Names{}) {
      files_[dag_id] = {.catchup = true};
      events.emplace_back(edit(dag_id));
    }
    world_.now += 1min * (10 + dice_.below(20));
    commit(events);
    for (int turns = 5 + dice_.below(40); turns > 0; --turns) stormy_turn();
    calm_down();
    referee_.check_all_finished();
    return std::move(world_.store);
  }

 private:
  struct File {
    bool depends_on_past = false, catchup = false;
    Json document;
  };
  struct Process {
    Launch launch;
    /// Kept from its end until the commit that records it.
    std::optional<Outcome> result;
  };

  World::Load edit(const std::string& dag_id) {
    File& file = files_.at(dag_id);
    file.document = dice_.document(dag_id, file.depends_on_past, file.catchup);
    return {file.document};
  }

  void stormy_turn() {
    world_.now += 1s * dice_.below(dice_.one_in(8) ? 400 : 30);
    std::vector<World::Event> events = recovery();
    for (auto& [id, process] : processes_) {
      if (!process.result && dice_.one_in(2)) end(process);
      if (process.result && !dice_.one_in(3)) events.emplace_back(World::Report{id, *process.result});
    }
    if (!reported_.empty() && dice_.one_in(4)) events.emplace_back(World::Report{dice_.pick(reported_), {}});
    if (has_partitions_) add_partition_events(events);
    while (dice_.one_in(3)) {
      const auto [dag_id, file] = dice_.pick(files_);
      World::Event event = dice_.command(world_.store, dag_id);
      if (dice_.one_in(5)) event = dice_.one_in(5) ? World::Load{file.document, false} : edit(dag_id);
      events.insert(events.begin() + dice_.below(events.size() + 1), std::move(event));
    }
    if (const auto one = dice_.order_for_one_item(world_.store, dice_.pick(files_).first)) {
      referee_.check_command_for_one_item(one->first, one->second);
      if (dice_.one_in(4)) events.emplace_back(one->second);
    }

    if (dice_.one_in(12)) {
      tell("crash before the commit");
      world_.turn_and_crash(events);
    } else if (dice_.one_in(8)) {
      tell("a turn that runs out of time");
      commit(events, dice_.one_in(4), dice_.below(8));
    } else {
      commit(events, dice_.one_in(12));
      if (world_.is_up()) referee_.check_every_wait_has_a_reason();
      if (world_.is_up() && dice_.one_in(4)) referee_.check_nothing_overlooked();
    }
    if (dice_.one_in(40)) cut_the_power();
    if (dice_.one_in(40)) fail_over();
  }

  /// The mappers answer late, and sometimes fail.
  void add_partition_events(std::vector<World::Event>& events) {
    while (dice_.one_in(2)) events.emplace_back(dice_.keyed_update());
    if (dice_.one_in(3)) return;
    for (const TimetableQuestion& question : std::exchange(questions_, {})) {
      const World::Reply failure{question, {.error = Diagnostic{.cause = "its process was lost"}}};
      events.emplace_back(dice_.one_in(8) ? failure : answer_as_mappers(question));
    }
  }

  void end(Process& process) {
    const Launch& launch = process.launch;
    const Outcome& outcome = process.result.emplace(dice_.outcome(launch, world_.now));
    if (!outcome.wait || outcome.wait->kind != Awaited::Approval) return;
    Approval question{.options = {"yes"}};
    if (dice_.one_in(2)) question.defaults = question.options;
    put_question(world_.store, question, launch.task.value(), launch.attempt_id, world_.now);
  }

  /// What a new scheduler learns from the runner: which recorded attempts it was never told of.
  std::vector<World::Event> recovery() {
    std::vector<World::Event> events;
    if (world_.is_up()) return events;
    for (const std::string& id : world_.store.open_attempts()) {
      if (!processes_.contains(id)) events.emplace_back(World::Report{id, {Ending::NotStarted}});
    }
    return events;
  }

  void cut_the_power() {
    tell("power cut");
    world_.crash();
    for (auto& [id, process] : processes_) process.result = process.result.value_or(Outcome{Ending::Interrupted});
  }

  /// The machine is gone with its results. A standby, whose clock differs, writes its attempts off and then leads.
  void fail_over() {
    tell("failover");
    world_.now += 1s * (dice_.below(120) - 60);
    std::vector<World::Event> lost;
    for (const std::string& id : world_.store.open_attempts())
      lost.emplace_back(World::Report{id, {Ending::Interrupted}});
    world_.crash();
    record(lost, world_.turn(lost, 0));
    world_.crash();
    processes_.clear();
  }

  void record(const std::vector<World::Event>& events, const World::Turn& turn) {
    if (tells_) tell_of(events, turn);
    referee_.committed(events, turn);
    questions_.insert(questions_.end(), turn.questions.begin(), turn.questions.end());
    for (const World::Event& event : events) {
      if (const auto* report = std::get_if<World::Report>(&event)) {
        processes_.erase(report->attempt_id);
        reported_.insert(report->attempt_id);
      }
    }
  }

  void commit(const std::vector<World::Event>& events, bool crash_while_launching = false,
              int most_steps = World::all_steps) {
    const World::Turn turn = world_.turn(events, most_steps);
    record(events, turn);
    for (const Launch& launch : turn.launches) {
      if (crash_while_launching && dice_.one_in(2)) break;
      referee_.starting(launch);
      processes_[launch.attempt_id] = {launch};
    }
    if (crash_while_launching) {
      tell("crash after the commit");
      return world_.crash();
    }
    for (const std::string& id : turn.stops) {
      const auto process = processes_.find(id);
      if (process != processes_.end() && !process->second.result) process->second.result = {Ending::Failed};
    }
  }

  /// From here on every process succeeds, and an operator undoes pauses and resumes what failed.
  void calm_down() {
    tell("calm");
    std::vector<World::Event> events = recovery();
    events.emplace_back(Command(SetPools{{{.name = "narrow", .slots = 2}}}));
    for (const auto& [dag_id, file] : files_) events.emplace_back(World::Load{file.document});
    for (long long id = world_.store.last_backfill_id(); id > 0; --id)
      events.emplace_back(Command(PauseBackfill{id, false}));
    commit(events);
    for (int turn = 0; turn < 1000; ++turn) {
      events.clear();
      for (const auto& [id, process] : processes_) {
        events.emplace_back(
            World::Report{id, process.result.value_or(Outcome{.outcome = Ending::Success, .length = 2})});
      }
      for (const TimetableQuestion& question : std::exchange(questions_, {})) {
        events.emplace_back(answer_as_mappers(question));
      }
      if (events.empty()) events = repairs();
      if (events.empty()) {
        const std::optional<Instant> wake = world_.core().next_wake();
        if (!wake) return;
        world_.now = *wake;
      }
      commit(events);
    }
    throw Failure("the work never ends");
  }

  std::vector<World::Event> repairs() {
    std::vector<World::Event> events;
    for (const DagStatus& status : world_.store.dag_statuses()) {
      if (status.is_paused) events.emplace_back(Command(SetPaused{status.dag_id, false}));
    }
    // No rerun gives a result to a task that was skipped, or marked by hand.
    for (const auto& task :
         world_.store.database().all<TaskInstance>("task_instance WHERE error LIKE '%has no result'")) {
      events.emplace_back(Command(MarkTasks{{Mark{{{task.dag_id, task.run_id}, {task.task_id}}}}}));
    }
    for (const RunKey& run : world_.store.database().all<RunKey>(
             "run WHERE state = 'failed' OR (dag_id, run_id) IN"
             " (SELECT dag_id, run_id FROM task_instance WHERE state IN ('failed', 'upstream_failed'))")) {
      events.emplace_back(Command(ResumeRun{run}));
    }
    return events;
  }

  void tell(const std::string& line) const {
    if (tells_) fmt::print("{} {}\n", to_iso(world_.now).substr(11, 8), line);
  }

  void tell_of(const std::vector<World::Event>& events, const World::Turn& turn) const {
    for (const World::Event& event : events) {
      if (const auto* report = std::get_if<World::Report>(&event)) {
        tell(fmt::format("ended {} {}", report->attempt_id, name_of(report->outcome.outcome)));
      } else if (const auto* load = std::get_if<World::Load>(&event)) {
        tell((load->is_active ? "loaded " : "broke ") + to_text(load->document));
      } else if (const auto* reply = std::get_if<World::Reply>(&event)) {
        tell(fmt::format("answered {} {}", reply->question.id, to_text(reply->result)));
      } else {
        tell("order " + encode(std::get<Command>(event)));
      }
    }
    for (const Run& run : turn.runs) tell(fmt::format("  {} {} {}", run.dag_id, run.run_id, name_of(run.state)));
    for (const TaskInstance& task : turn.tasks) {
      tell(fmt::format("  {} {} {} {} {}", task.dag_id, task.run_id, label_of(task), name_of(task.state),
                       task.attempt_id.value_or(task.error)));
    }
  }

  Dice dice_;
  bool tells_;
  bool has_partitions_;
  World world_;
  Referee referee_{world_};
  std::map<std::string, File> files_;
  std::map<std::string, Process> processes_;
  std::set<std::string> reported_;
  /// They outlive the core that asked, so a later one gets answers that are not its own.
  std::vector<TimetableQuestion> questions_;
};

}  // namespace

Store simulate(unsigned seed, bool tells, Store empty) { return Simulation(seed, tells, std::move(empty)).run(); }

}  // namespace etesian
