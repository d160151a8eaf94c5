#include "config/log_names.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace etesian {
namespace {

/// False for an expression that is not known here.
bool append_expression(std::string& path, std::string_view expression, const LogOwner& owner) {
  if (expression == "ti.dag_id") {
    append_id(path, owner.dag_id);
  } else if (expression == "ti.run_id") {
    append_id(path, owner.run_id);
  } else if (expression == "ti.task_id") {
    append_id(path, owner.task_id);
  } else if (expression == "ti.map_index") {
    path += std::to_string(owner.map_index);
  } else if (expression == "try_number" || expression == "ti.try_number" ||
             expression == "try_number|default(ti.try_number)") {
    path += std::to_string(owner.try_number);
  } else {
    return false;
  }
  return true;
}

}  // namespace

void append_id(std::string& path, std::string_view id) {
  constexpr size_t longest_name = 255;
  const size_t so_far = path.size() - (path.rfind('/') + 1);
  const bool is_dots = so_far == 0 && (id == "." || id == "..");
  const bool fits = so_far + id.size() <= longest_name && id.find('/') == std::string_view::npos;
  path += fits && !is_dots ? std::string(id) : digest(id);
}

std::optional<std::string> log_name(std::string_view pattern, const LogOwner& owner) {
  std::string path, left_out;
  std::string* target = &path;
  while (true) {
    const size_t start = pattern.find('{');
    *target += pattern.substr(0, start);
    if (start == std::string_view::npos) return path;
    const size_t end = pattern.find(pattern.substr(start, 2) == "{{" ? "}}" : "%}", start + 2);
    if (end == std::string_view::npos) return std::nullopt;
    std::string tag(pattern.substr(start + 1, end - start - 1));
    std::erase(tag, ' ');
    pattern.remove_prefix(end + 2);
    if (tag == "%ifti.map_index>=0") {
      target = owner.map_index >= 0 ? &path : &left_out;
    } else if (tag == "%endif") {
      target = &path;
    } else if (!tag.starts_with('{') || !append_expression(*target, tag.substr(1), owner)) {
      return std::nullopt;
    }
  }
}

bool names_each_log(std::string_view pattern) {
  const LogOwner owners[] = {{"d", "r", "t"},        {"x", "r", "t"},    {"d", "x", "t"},   {"d", "r", "x"},
                             {"d", "r", "t", -1, 2}, {"d", "r", "t", 0}, {"d", "r", "t", 1}};
  std::set<std::string> names;
  return std::ranges::all_of(owners, [&](const LogOwner& owner) {
    const std::optional<std::string> name = log_name(pattern, owner);
    return name && !name->starts_with('/') && std::ranges::count(split(*name, '/'), "..") == 0 &&
           names.insert(*name).second;
  });
}

}  // namespace etesian
