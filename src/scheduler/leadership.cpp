#include "scheduler/leadership.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "base/text.hpp"
#include "config/database_url.hpp"
#include "core/deferral.hpp"
#include "executor/remote.hpp"
#include "process/python.hpp"
#include "runner/output.hpp"
#include "scheduler/outcomes.hpp"
#include "store/server.hpp"

namespace etesian {
namespace {

/// A lock of this kind can be tested without being taken, and belongs to the descriptor rather than the process.
constexpr struct flock whole_file { .l_type = F_WRLCK, .l_whence = SEEK_SET };

/// The scheduler that last took a server's lock. `folder_id` tells its folder from one of that name on another machine.
struct Leader {
  std::string id, host, folder, folder_id, dags_folder;
};
BOOST_DESCRIBE_STRUCT(Leader, (), (id, host, folder, folder_id, dags_folder))

std::string id_of_folder(const Path& folder) {
  const Result<std::string> id = read_file(folder / "id");
  return id ? *id : "";
}

std::optional<Leader> leader_on_this_machine(Store& store) {
  const auto leader = store.database().first<Leader>("leader");
  return leader && id_of_folder(leader->folder) == leader->folder_id ? leader : std::nullopt;
}

Descriptor lock_home(const Settings& settings) {
  Descriptor lock = open_file(service_folder(settings) / "lock", O_RDWR | O_CREAT);
  if (fcntl(lock.get(), F_OFD_SETLK, &whole_file) == 0) {
    // Only a hint for commands, so a full disk need not stop us.
    std::ignore = write_all(lock.get(), settings.path("core", "dags_folder").string() + '\n');
    return lock;
  }
  if (errno != EAGAIN) fail_with_errno("lock the home");
  throw Failure(fmt::format("a scheduler is already running on {}", settings.database_file().string()),
                "stop it first, or give this one another AIRFLOW_HOME");
}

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

Path service_folder(const Settings& settings) { return settings.database_file().replace_extension(".scheduler"); }

Path runner_root(Store& store, const Settings& settings) {
  const auto leader = store.database().server() ? leader_on_this_machine(store) : std::nullopt;
  return (leader ? Path(leader->folder) : service_folder(settings)) / "runners";
}

bool service_holds_lock(Store& store, const Settings& settings) {
  if (store.database().server()) return is_led(store.database());
  const Descriptor lock(open((service_folder(settings) / "lock").c_str(), O_RDONLY | O_CLOEXEC));
  struct flock holder = whole_file;
  return lock && fcntl(lock.get(), F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
}

Path folder_in_service(Store& store, const Settings& settings) {
  if (store.database().server()) return leader_on_this_machine(store).value_or(Leader{}).dags_folder;
  const Result<std::string> text = read_file(service_folder(settings) / "lock");
  return text ? text->substr(0, text->find('\n')) : "";
}

Leadership::Leadership(const Settings& settings, Store& store)
    : settings_(settings),
      store_(store),
      id_(random_id()),
      patience_(std::chrono::seconds(settings.integer("etesian", "failover_timeout"))) {
  create_directories(service_folder(settings));
  if (store.database().server()) {
    create_secret_file(service_folder(settings) / "id", random_id());
  } else {
    lock_ = lock_home(settings);
  }
}

std::optional<std::string> Leadership::try_to_take() {
  if (lock_) return std::nullopt;
  Database& database = store_.database();
  try {
    if (!try_to_lead(database, patience_)) return "another scheduler is active";
    if (auto obstacle = claim()) {
      cease_to_lead(database);
      return obstacle;
    }
  } catch (const StoreFailure& failure) {
    return failure.diagnostic().cause;
  }
  database.on_reconnect([this] { resume(); });
  return std::nullopt;
}

std::optional<std::string> Leadership::claim() {
  Database& database = store_.database();
  Transaction transaction(database);
  // A lock that was lost just now would not be noticed by the statements below.
  if (!try_to_lead(database, patience_)) return "another scheduler is active";
  const auto last = database.first<Leader>("leader");
  Names open = store_.open_attempts();
  // Beside Celery, a scheduler's own machine runs only what may be repeated: triggers, and the callbacks of DAGs.
  std::erase_if(open, [&](const std::string& id) {
    return uses_celery(settings_) || is_trigger(id) || remote_attempt(store_, id);
  });
  if (last && !open.empty() && !leader_on_this_machine(store_)) {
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
  const Path folder = runner_root(store_, settings_).parent_path();
  const Leader us{id_, host_name(), folder, id_of_folder(folder), settings_.path("core", "dags_folder")};
  database.execute("DELETE FROM leader");
  database.put("leader", us);
  transaction.commit();
  return std::nullopt;
}

void Leadership::resume() {
  Database& database = store_.database();
  was_interrupted_ = true;
  const bool has_lock = try_to_lead(database, patience_);
  if (database.first<std::string>("SELECT id FROM leader") != id_) start_afresh("Another scheduler has taken over");
  if (!has_lock) throw StoreFailure("the scheduler's lock is held by another connection");
}

void Leadership::confirm() {
  if (!lock_) store_.database().execute("SELECT 1");
}

void outlast_the_database(const Settings& settings, const std::function<void()>& serve) {
  const std::optional<std::string> url = postgres_url(settings);
  if (!url) return serve();
  // A wrong URL or password is better told at once than waited on.
  if (!settings.environment().contains(restart_mark))
    std::ignore = open_postgres({*url, settings.text("etesian", "database_schema")});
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
