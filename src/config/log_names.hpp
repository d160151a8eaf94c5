#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace etesian {

struct LogOwner {
  std::string_view dag_id, run_id, task_id;
  int map_index = -1;
  int try_number = 1;
};

/// Adds an id to the last name of a path: as it is, or as a digest if it could not be part of one name.
void append_id(std::string& path, std::string_view id);

/// Renders `[logging] log_filename_template`. Nothing if it needs more of Jinja than the owner's members and
/// `{% if ti.map_index >= 0 %}`.
[[nodiscard]] std::optional<std::string> log_name(std::string_view pattern, const LogOwner& owner);

/// Whether the template renders, and gives every try a file of its own under the logs folder.
[[nodiscard]] bool names_each_log(std::string_view pattern);

}  // namespace etesian
