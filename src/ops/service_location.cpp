#include "ops/service_location.hpp"

#include <fcntl.h>
#include <fmt/format.h>

namespace etesian {
namespace {

/// A lock of this kind can be tested without being taken, and belongs to the descriptor rather than the process.
constexpr struct flock whole_file { .l_type = F_WRLCK, .l_whence = SEEK_SET };

}  // namespace

Path service_folder(const Settings& settings) { return settings.database_file().replace_extension(".scheduler"); }

Path runner_root(Store& store, const Settings& settings) {
  const auto leader = store.server() ? leader_on_this_machine(store) : std::nullopt;
  return (leader ? Path(leader->folder) : service_folder(settings)) / "runners";
}

bool service_holds_lock(Store& store, const Settings& settings) {
  if (store.server()) return is_led(store);
  const Descriptor lock(open((service_folder(settings) / "lock").c_str(), O_RDONLY | O_CLOEXEC));
  struct flock holder = whole_file;
  return lock && fcntl(lock.get(), F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
}

Path folder_in_service(Store& store, const Settings& settings) {
  if (store.server()) return leader_on_this_machine(store).value_or(Leader{}).dags_folder;
  const Result<std::string> text = read_file(service_folder(settings) / "lock");
  return text ? text->substr(0, text->find('\n')) : "";
}

std::string id_of_folder(const Path& folder) {
  const Result<std::string> id = read_file(folder / "id");
  return id ? *id : "";
}

std::optional<Leader> leader_on_this_machine(Store& store) {
  const auto leader = last_leader(store);
  return leader && id_of_folder(leader->folder) == leader->folder_id ? leader : std::nullopt;
}

Descriptor lock_home(const Settings& settings) {
  Descriptor lock = open_file(service_folder(settings) / "lock", O_RDWR | O_CREAT);
  if (fcntl(lock.get(), F_OFD_SETLK, &whole_file) == 0) {
    // Only a hint for subcommands, so a full disk need not stop us.
    std::ignore = write_all(lock.get(), settings.path("core", "dags_folder").string() + '\n');
    return lock;
  }
  if (errno != EAGAIN) fail_with_errno("lock the home");
  throw Failure(fmt::format("a scheduler is already running on {}", settings.database_file().string()),
                "stop it first, or give this one another AIRFLOW_HOME");
}

}  // namespace etesian
