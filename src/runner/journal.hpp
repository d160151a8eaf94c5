#pragma once

#include <map>

#include "base/files.hpp"
#include "config/settings.hpp"
#include "config/vault.hpp"
#include "process/family.hpp"
#include "protocol/job_result.hpp"

namespace etesian {

/// What a runner has started, and the results that nobody has acknowledged, for whoever finds it dead.
///
/// Writes are not synced, so they survive a crash of any process, but not of the machine. The file therefore names the
/// boot that wrote it. After a reboot `is_complete` is false: an attempt that is not listed may still have started.
class Journal {
 public:
  struct Contents {
    /// By attempt id. An attempt with no result has started and not ended.
    std::map<std::string, std::optional<JobResult>> attempts;
    bool is_complete = false;
    /// By attempt id, the first process of each that got one. Empty after a reboot.
    std::map<std::string, SessionLeader> sessions;
  };

  /// Makes an empty journal that outlives the machine, or throws a Failure.
  static void create(const Path& folder);
  /// `sessions` has only those recorded under the mark `runner`, so a copy of a home never kills the original's tasks.
  [[nodiscard]] static Contents read(const Path& folder, const Settings& settings, const std::string& runner = {});

  Journal(const Path& folder, const Settings& settings);

  /// False if the entry may not be readable later: it could not be written, as on a full disk; or it is a result with
  /// secrets, which is encrypted with a key that may be replaced while no scheduler runs.
  [[nodiscard]] bool record(const std::string& id, const std::optional<JobResult>& result);
  /// Records the session, by which a process with no mark, such as one under `sudo`, can be found after a crash.
  void record_session(const std::string& id, const SessionLeader& leader, const std::string& runner);
  void forget(const std::string& id);

 private:
  /// `entry` is null, a result, or an encrypted result.
  [[nodiscard]] bool append(const std::string& id, const Json& entry);
  void compact();

  Path file_;
  Descriptor descriptor_;
  Vault vault_;
  std::map<std::string, std::string> lines_;
  size_t forgotten_bytes_ = 0;
};

}  // namespace etesian
