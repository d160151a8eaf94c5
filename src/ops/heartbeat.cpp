#include "ops/heartbeat.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ops/service_location.hpp"

namespace etesian {

// The file's time is the beat, and its size says whether storing fails. Neither needs room on a full disk.
void write_heartbeat(const Settings& settings, bool can_store) {
  const Descriptor file(open((service_folder(settings) / "pulse").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (file && ftruncate(file.get(), can_store ? 0 : 1) == 0) futimens(file.get(), nullptr);
}

Heartbeat read_heartbeat(Store& store, const Settings& settings) {
  // A server takes the lock from a scheduler that falls silent, on whatever machine it is.
  if (store.server()) return service_holds_lock(store, settings) ? Heartbeat{clock_now(), true} : Heartbeat{};
  struct stat status {};
  if (stat((service_folder(settings) / "pulse").c_str(), &status) != 0) return {};
  const Instant beat(std::chrono::seconds(status.st_mtim.tv_sec) + Duration(status.st_mtim.tv_nsec / 1000));
  const std::chrono::seconds threshold(settings.integer("scheduler", "scheduler_health_check_threshold"));
  return {beat, service_holds_lock(store, settings) && clock_now() - beat < threshold, status.st_size == 0};
}

}  // namespace etesian
