#pragma once

#include "base/json.hpp"

// The `schedule` member of a DAG document, for a schedule that a YAML or C++ DAG gives as text or as a duration.
namespace etesian {

inline Json cron_schedule(const std::string& cron, const std::string& zone, bool has_intervals) {
  if (cron == "@once" || cron == "@continuous") return {{"kind", cron.substr(1)}};
  if (has_intervals) return {{"kind", "cron_interval"}, {"expression", cron}, {"timezone", zone}};
  return {{"kind", "cron_trigger"},
          {"expressions", Json::array({cron})},
          {"timezone", zone},
          {"interval", {{"seconds", 0}}},
          {"run_immediately", false}};
}

inline Json delta_schedule(const Json& seconds, bool has_intervals) {
  if (has_intervals) return {{"kind", "delta_interval"}, {"delta", {{"seconds", seconds}}}};
  return {{"kind", "delta_trigger"}, {"delta", {{"seconds", seconds}}}, {"interval", {{"seconds", 0}}}};
}

}  // namespace etesian
