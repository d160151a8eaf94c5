#include "executor/worker_inputs.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "protocol/methods.hpp"

namespace etesian {
namespace {

bool is_stored_input(const std::string& name) {
  constexpr std::string_view prefix = "ask:";
  return name.starts_with(prefix) &&
         request::method_of(Json::parse(name.substr(prefix.size()))).has(request::Forwarded);
}

/// A file's usual stamp holds its inode and its time, so its content stands in for that.
std::string portable_stamp(const std::string& name, Inputs& inputs, FileDigests& digests) {
  const std::string prefix = Inputs::for_path("");
  const auto content = name.starts_with(prefix) ? digests.of(name.substr(prefix.size())) : std::nullopt;
  return content ? *content : inputs.stamp(name);
}

}  // namespace

WorkerInputs inputs_for_worker(const DagFile& file, Inputs& inputs, FileDigests& digests) {
  auto found = Json::parse(file.surroundings).get<WorkerInputs>();
  found.insert(file.inputs.begin(), file.inputs.end());
  // Other kinds decide whether a DAG is loaded and scheduled, and not what its tasks do.
  std::erase_if(found, [](const auto& input) {
    constexpr std::array<std::string_view, 6> kinds{"ask:", "cwd:", "day:", "dialect:", "env:", "path:"};
    return std::ranges::none_of(kinds, [&](std::string_view kind) { return input.first.starts_with(kind); });
  });
  for (auto& [name, stamp] : found) {
    if (name.starts_with(Inputs::for_path("")) && !stamp.empty()) stamp = portable_stamp(name, inputs, digests);
  }
  for (const std::string& name : {Inputs::for_environment("TZ"), Inputs::for_environment("PYTHONPATH"),
                                  Inputs::for_path("/etc/localtime"), std::string(Inputs::plugin_packages)}) {
    found[name] = portable_stamp(name, inputs, digests);
  }
  return found;
}

WorkerInputs restamp_local_inputs(WorkerInputs given, Inputs& inputs, FileDigests& digests) {
  for (auto& [name, stamp] : given) {
    if (!is_stored_input(name)) stamp = portable_stamp(name, inputs, digests);
  }
  return given;
}

bool stored_inputs_hold(const WorkerInputs& given, Inputs& inputs) {
  return std::ranges::all_of(given, [&](const auto& input) {
    return !is_stored_input(input.first) || inputs.stamp(input.first) == input.second;
  });
}

bool has_read_environment(const DagFile& file) {
  const Json inputs = Json::parse(file.surroundings);
  for (const auto& [name, stamp] : inputs.items()) {
    const bool is_setting =
        name.starts_with(Inputs::for_environment("AIRFLOW__")) || name == Inputs::for_environment("AIRFLOW_HOME");
    if (name.starts_with(Inputs::for_environment("")) && !is_setting) return true;
  }
  return false;
}

}  // namespace etesian
