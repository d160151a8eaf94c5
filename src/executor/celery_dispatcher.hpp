#pragma once

#include "executor/dispatcher.hpp"

namespace etesian {

/// Sends with Celery's own client, in a Python process. That starts on first use, unless it `starts_now`, so that the
/// first task doesn't wait for it and a missing setting stops the service's start.
[[nodiscard]] std::unique_ptr<Dispatcher> celery_dispatcher(EventLoop& loop, const Settings& settings, bool starts_now);

/// The settings that both ends of Celery need, for python/etesian/celery_link.
[[nodiscard]] Json celery_options(const Settings& settings);

}  // namespace etesian
