#include "core/partition_feed.hpp"

#include <utility>

#include "core/partition_rules.hpp"

namespace etesian {
namespace {

constexpr int updates_per_question = 1000;

}  // namespace

std::optional<Instant> PartitionFeed::review(const DagPtr& dag) {
  Changes& changes = context_.step.changes;
  if (std::exchange(version_, dag->version) != dag->version) {
    question_.reset();
    answer_.reset();
    ask_again_ = {};
    review_pending_partitions(*dag, context_.history, context_.now, changes);
    if (dag->partitioning.mappers) context_.agenda.wake(dag->dag_id);
    return std::nullopt;
  }
  if (!dag->partitioning.mappers || question_) return std::nullopt;
  if (const auto mapped = std::exchange(answer_, std::nullopt)) {
    take_mapped_updates(*dag, std::exchange(asked_about_, {}), *mapped, context_.history, context_.now, changes);
    context_.agenda.wake(dag->dag_id);
    return std::nullopt;
  }
  if (context_.now < ask_again_) return ask_again_;
  asked_about_ = context_.history.unmapped_updates(dag->dag_id, updates_per_question);
  if (asked_about_.empty()) return std::nullopt;
  TimetableQuery query;
  for (const AssetEvent& event : asked_about_) {
    query.updates.push_back({event.name, event.uri, {event.partition_key.value(), event.partition_date}});
  }
  question_ = context_.new_id();
  context_.step.questions.push_back({*question_, dag, std::move(query)});
  return std::nullopt;
}

void PartitionFeed::answered(TimetableResult answer) {
  question_.reset();
  if (answer.error || answer.mapped.size() != asked_about_.size()) {
    ask_again_ = context_.now + context_.options.timetable_refresh;
  } else {
    answer_ = std::move(answer.mapped);
  }
}

}  // namespace etesian
