#include "scheduler/leadership.hpp"

#include <unistd.h>

#include <thread>

#include "base/text.hpp"
#include "config/database_url.hpp"
#include "core/deferral.hpp"
#include "executor/backends.hpp"
#include "ops/outcomes.hpp"
#include "process/python.hpp"
#include "runner/output.hpp"
#include "store/remote_attempts.hpp"
#include "store/server.hpp"

namespace etesian {
namespace {

/// Set for a process that takes the place of a scheduler that was running.
constexpr const char* restart_mark = "ETESIAN_RESTARTED";

/// No destructor runs, so nothing that we believe about runs or runners can be acted on.
[[noreturn]] void start_afresh(std::string_view why) {
  log_event("WARNING", fmt::format("{}; this scheduler starts again as a standby", why));
  Names words = split(read_file("/proc/self/cmdline").value(), '\0');
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.back() = nullptr;
  setenv(restart_mark, "1", 1);
  execv(own_executable().c_str(), pointers.data());
  _exit(1);
}

}  // namespace

Leadership::Leadership(const Settings& settings, Store& store)
    : settings_(settings),
      store_(store),
      id_(random_id()),
      patience_(std::chrono::seconds(settings.integer("etesian", "failover_timeout"))) {
  create_directories(service_folder(settings));
  if (store.server()) {
    create_secret_file(service_folder(settings) / "id", random_id());
  } else {
    lock_ = lock_home(settings);
  }
}

std::optional<std::string> Leadership::try_to_take() {
  if (lock_) return std::nullopt;
  try {
    if (!try_to_lead(store_, patience_)) return "another scheduler is active";
    if (auto obstacle = claim()) {
      cease_to_lead(store_);
      return obstacle;
    }
  } catch (const StoreFailure& failure) {
    return failure.diagnostic().cause;
  }
  on_reconnect(store_, [this] { resume(); });
  return std::nullopt;
}

std::optional<std::string> Leadership::claim() {
  const auto last = last_leader(store_);
  const bool was_elsewhere = last && !leader_on_this_machine(store_);
  const Path folder = runner_root(store_, settings_).parent_path();
  const Leader us{id_, host_name(), folder, id_of_folder(folder), settings_.path("core", "dags_folder")};
  if (was_elsewhere) load_time_zones(store_);
  Transaction transaction(store_);
  // The lock may have been lost just now, and another may even have led meanwhile.
  if (!try_to_lead(store_, patience_) || last_leader(store_).value_or(Leader{}).id != last.value_or(Leader{}).id)
    return "another scheduler is active";
  Names open = store_.open_attempts();
  // Beside workers, a scheduler's own machine runs only what may be repeated: triggers, and the callbacks of DAGs.
  std::erase_if(open, [&](const std::string& id) {
    return remote_executor(settings_) || is_trigger(id) || remote_attempt(store_, id);
  });
  if (was_elsewhere && !open.empty()) {
    if (!settings_.flag("etesian", "retry_unreachable_tasks")) {
      return fmt::format(
          "{} may still be running on {}, out of this machine's reach. Start a scheduler there, or if that machine is "
          "gone, set [etesian] retry_unreachable_tasks",
          counted(std::ssize(open), "task"), last->host);
    }
    const Outcome lost{Ending::Interrupted,
                       fmt::format("the try was interrupted: its machine, {}, is gone", last->host)};
    Outcomes outcomes;
    for (const std::string& id : open) outcomes[id] = lost;
    store_outcomes(outcomes, store_, settings_);
  }
  put_leader(store_, us);
  transaction.commit();
  return std::nullopt;
}

void Leadership::resume() {
  was_interrupted_ = true;
  const bool has_lock = try_to_lead(store_, patience_);
  if (last_leader(store_).value_or(Leader{}).id != id_) start_afresh("Another scheduler has taken over");
  if (!has_lock) throw StoreFailure("the scheduler's lock is held by another connection");
}

void Leadership::confirm() {
  if (!lock_) ping_server(store_);
}

void outlast_the_database(const Settings& settings, const std::function<void()>& serve) {
  const std::optional<std::string> url = postgres_url(settings);
  if (!url) return serve();
  // A wrong URL or password is better told at once than waited on.
  if (!settings.environment().contains(restart_mark)) check_server({*url, settings.text("etesian", "database_schema")});
  for (std::string told;; std::this_thread::sleep_for(std::chrono::seconds(1))) {
    try {
      return serve();
    } catch (const StoreFailure& failure) {
      const std::string& cause = failure.diagnostic().cause;
      if (std::exchange(told, cause) != cause)
        log_event("WARNING", cause + "; this scheduler starts again as a standby");
    }
  }
}

}  // namespace etesian
