#include "world.hpp"

#include "base/text.hpp"

namespace etesian {
namespace {

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

Store test_store(Sees sees) {
  const char* url = std::getenv("ETESIAN_TEST_POSTGRES");
  return {
      ":memory:", sees, 128, {}, url != nullptr ? std::optional(ServerAddress{url, "t" + random_id()}) : std::nullopt};
}

World::Turn World::turn(const std::vector<Event>& events, int most_steps) {
  Transaction transaction(store.database());
  Turn done = work(core_, events, most_steps);
  transaction.commit();
  return done;
}

void World::turn_and_crash(const std::vector<Event>& events) {
  const Transaction abandoned(store.database());
  work(core_, events);
  crash();
}

World::Turn World::second_opinion() {
  const Transaction abandoned(store.database());
  std::unique_ptr<Core> fresh;
  return work(fresh, {});
}

World::Turn World::work(std::unique_ptr<Core>& core, const std::vector<Event>& events, int most_steps) {
  Turn done;
  const auto take = [&](const Step& step) {
    store.apply(step.changes);
    append(done.launches, step.launches);
    append(done.stops, step.stops);
    append(done.questions, step.questions);
  };
  if (!core) {
    core = std::make_unique<Core>(store, CoreOptions{.nonce = std::to_string(++cores_), .parallelism = parallelism_});
    take(core->start(now));
  }
  for (const Event& event : events) {
    if (const auto* report = std::get_if<Report>(&event)) {
      take(core->attempt_ended(report->attempt_id, report->outcome, now));
      continue;
    }
    if (const auto* reply = std::get_if<Reply>(&event)) {
      take(core->timetable_answered(reply->question, reply->result, now));
      continue;
    }
    Changes changes;
    if (const auto* command = std::get_if<Command>(&event)) {
      Decision decision = decide(*command, store, now);
      changes = std::move(decision.changes);
      done.answers.push_back(std::move(decision.answer));
      append(done.overruled, changes.tasks);
    } else {
      changes = load(std::get<Load>(event));
    }
    store.apply(changes);
    take(core->notice(changes, now));
  }
  for (int steps = 0; steps != most_steps; ++steps) {
    const std::optional<Step> step = core->advance(now);
    if (!step) break;
    if (steps == 20'000) throw Failure("the core never comes to rest");
    take(*step);
    append(done.runs, step->changes.runs);
    append(done.tasks, step->changes.tasks);
    append(done.dropped, step->changes.dropped);
  }
  return done;
}

Changes World::load(const Load& file) {
  const std::string text = to_text(file.document);
  const DagPtr dag = parse_dag(file.document, std::to_string(std::hash<std::string>()(text))).value();
  store.put_dag(dag, text);
  DagStatus status = store.dag_status(dag->dag_id).value_or(DagStatus{.dag_id = dag->dag_id});
  status.version = dag->version;
  status.is_active = file.is_active;
  return {.dags = {status}};
}

}  // namespace etesian
