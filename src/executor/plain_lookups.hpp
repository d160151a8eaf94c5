#pragma once

#include <string_view>

namespace etesian {

/// Whether Python finds a Variable or Connection of this name under the same `AIRFLOW_*` variable as we do.
[[nodiscard]] bool is_plain_key(std::string_view key);

/// Whether this text of an `AIRFLOW_CONN_*` variable has one of the forms that Python is known to read as we do.
[[nodiscard]] bool is_plain_connection(std::string_view text);

}  // namespace etesian
