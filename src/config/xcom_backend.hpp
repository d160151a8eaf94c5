#pragma once

#include "config/settings.hpp"

namespace etesian {

/// Whether XComs pass through a user's Python class, so that the engine can neither read nor push one for a task.
[[nodiscard]] inline bool has_xcom_backend(const Settings& settings) {
  const std::string name = settings.text("core", "xcom_backend");
  return !name.empty() && !(name.starts_with("airflow.") && name.ends_with(".xcom.BaseXCom"));
}

}  // namespace etesian
