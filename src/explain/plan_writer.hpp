#pragma once

#include "explain/plan.hpp"

namespace etesian {

/// Writes planned runs as JSON text. A tree for each of their tasks would take half as long as the plan itself.
class PlanWriter {
 public:
  [[nodiscard]] std::string text_of(const PlannedRun& run);

 private:
  const std::string& text_of(const std::string& word);
  const std::string& text_of(std::optional<Instant> instant);

  /// The same few ids and instants come again and again.
  std::unordered_map<std::string, std::string> words_;
  std::map<std::optional<Instant>, std::string> instants_;
};

}  // namespace etesian
