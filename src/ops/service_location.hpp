#pragma once

#include "config/settings.hpp"
#include "store/writer.hpp"

// Where a home's service keeps its files, and whether it is running.
namespace etesian {

/// The service's lock, its wakeup channel and its runners' folders. It is beside SQLite's file, or else in the home.
[[nodiscard]] Path service_folder(const Settings& settings);
/// Where runners keep their folders: under the last leading scheduler's folder if it is on this machine, else ours.
[[nodiscard]] Path runner_root(Store& store, const Settings& settings);

[[nodiscard]] bool service_holds_lock(Store& store, const Settings& settings);
/// The dags folder of the scheduler that led last, which may differ from the one in our settings. It is empty if that
/// was on another machine.
[[nodiscard]] Path folder_in_service(Store& store, const Settings& settings);

/// The scheduler that last led on a server, if its folder is on this machine.
[[nodiscard]] std::optional<Leader> leader_on_this_machine(Store& store);
[[nodiscard]] std::string id_of_folder(const Path& folder);
/// Takes the lock beside SQLite's file, or throws a Failure if a scheduler has it.
[[nodiscard]] Descriptor lock_home(const Settings& settings);

}  // namespace etesian
