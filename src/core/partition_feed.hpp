#pragma once

#include "core/context.hpp"

namespace etesian {

/// Takes one DAG's stored updates through its mappers, which are Python. It holds nothing that a crash can lose: an
/// update stays stored as unmapped until the commit that counts it.
class PartitionFeed {
 public:
  explicit PartitionFeed(CoreContext& context) : context_(context) {}

  /// Takes one step, and wakes the DAG if there may be another. Returns when to ask again after a failure.
  std::optional<Instant> review(const DagPtr& dag);

  [[nodiscard]] bool awaits(const std::string& question_id) const { return question_ == question_id; }
  void answered(TimetableResult answer);

 private:
  CoreContext& context_;
  /// The version that the pending partitions were last checked against.
  std::string version_;
  std::optional<std::string> question_;
  std::vector<AssetEvent> asked_about_;
  std::optional<std::vector<MappedUpdate>> answer_;
  Instant ask_again_;
};

}  // namespace etesian
