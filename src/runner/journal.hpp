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
/// Writes are not synced: they outlive any process, but not the machine. So the file names the boot that wrote it, and
/// after another boot it proves nothing by leaving an attempt out.
class Journal {
 public:
  struct Contents {
    /// One with no result has started and not ended.
    std::map<std::string, std::optional<JobResult>> attempts;
    bool is_complete = false;
    /// Of the attempts that got a process. Empty after a reboot.
    std::map<std::string, SessionLeader> sessions;
  };

  /// Makes an empty journal that outlives the machine, or throws a Failure.
  static void create(const Path& folder);
  /// It gives only the sessions that the runner with this mark has recorded, so none from a copy of a home.
  [[nodiscard]] static Contents read(const Path& folder, const Settings& settings, const std::string& runner = {});

  Journal(const Path& folder, const Settings& settings);

  /// False if it may not be there to read: it could not be written, as on a full disk; or it is a result with secrets,
  /// which is encrypted with a key that may be replaced while no scheduler runs.
  [[nodiscard]] bool record(const std::string& id, const std::optional<JobResult>& result);
  /// By this a process with no mark, such as one under `sudo`, is found after a crash.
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
