#pragma once

#include <string>

#include "base/json.hpp"

namespace etesian {

/// A timedelta or a relativedelta. As in Airflow, both count in UTC: a day is 24 hours on every date.
struct Delta {
  int months = 0;
  Duration rest{};
  bool relative = false;

  /// For rounding, with months of 30 days and years of 365.
  [[nodiscard]] Duration rough_length() const;
};

void from_json(const Json& json, Delta& delta);

/// Months come first, and stop at the end of a shorter month.
[[nodiscard]] Instant operator+(Instant at, const Delta& delta);
[[nodiscard]] Instant operator-(Instant at, const Delta& delta);

/// As Python prints it: "1 day, 0:00:00" or "relativedelta(months=+1)".
[[nodiscard]] std::string to_string(const Delta& delta);

}  // namespace etesian
