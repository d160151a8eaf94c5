#pragma once

#include "config/secrets.hpp"
#include "protocol/job_result.hpp"

namespace etesian {

/// Documents are stored unencrypted. So a task whose native form holds a secret, which its file got from a Variable or
/// the environment, loses that form: Python then runs it, and reads the secret anew.
///
/// `loaded` is a load's result. Returns the secrets that its documents still hold, as in a param's default.
[[nodiscard]] Secrets withhold_secrets(JobResult& loaded, const Path& file, const Settings& settings);

}  // namespace etesian
