#pragma once

#include "yaml/definition.hpp"
#include "yaml/keys.hpp"

namespace etesian::yaml {

/// Gives values the types that their keys call for.
class Converter {
 public:
  Converter(const Surroundings& surroundings, std::vector<Diagnostic>& warnings)
      : surroundings_(surroundings), warnings_(warnings) {}

  struct Dates {
    std::string zone;
    /// dag-factory puts the dates of a DAG and of its default_args in the zone even if they have an offset.
    bool drops_offsets = false;
  };

  /// Throws a Failure for a value that the key can't take. What only Python can work out is left as it is.
  [[nodiscard]] NodePtr convert(const std::string& name, const Key& key, const NodePtr& value, const Dates& dates);

  /// Whether a start_date has been counted back from today.
  [[nodiscard]] bool has_moving_start() const { return has_moving_start_; }

 private:
  NodePtr to_moment(const std::string& name, const NodePtr& value, const Dates& dates);

  const Surroundings& surroundings_;
  std::vector<Diagnostic>& warnings_;
  bool has_moving_start_ = false;
};

/// Replaces each `__join__` of scalars with its text, and each `builtins.list` with its items.
[[nodiscard]] NodePtr simplify(const NodePtr& node);

/// The seconds of a `__type__: datetime.timedelta` with plain numbers.
[[nodiscard]] std::optional<double> timedelta_seconds(const Node& node);

}  // namespace etesian::yaml
