#include "runner/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.hpp"

namespace etesian {
namespace {

std::string boot_id() { return std::string(trim(read_file("/proc/sys/kernel/random/boot_id").value())); }

bool carries_secrets(const JobResult& result) {
  return !result.secrets.empty() || (result.wait && result.wait->deferral && !result.wait->deferral->secrets.empty());
}

/// With its key lost, the attempt counts as one that never ended.
Json open_result(Vault& vault, const std::string& sealed) {
  try {
    return Json::parse(vault.open(sealed, "a task's result"));
  } catch (const Failure&) {
    return nullptr;
  }
}

}  // namespace

void Journal::create(const Path& folder) {
  write_file(folder / "journal", boot_id(), 0600);
  // The folder must survive a reboot: finding it is how we know that attempts may have started.
  fsync(open_file(folder.parent_path(), O_RDONLY).get());
}

Journal::Contents Journal::read(const Path& folder, const Settings& settings, const std::string& runner) {
  Contents contents;
  const Result<std::string> text = read_file(folder / "journal");
  if (!text) return contents;
  contents.is_complete = text->starts_with(boot_id());
  Vault vault = vault_of_home(settings);
  for (const std::string& line : split(*text, '\n')) {
    Json entry = Json::parse(line, nullptr, false);
    if (entry.is_array() && entry.size() == 4 && entry[3] == runner && contents.is_complete)
      contents.sessions[entry[0]] = {entry[1].get<pid_t>(), entry[2].get<long long>()};
    if (!entry.is_array() || entry.size() != 2) continue;
    Json result = entry[1].is_string() ? open_result(vault, entry[1].get<std::string>()) : std::move(entry[1]);
    contents.attempts[entry[0]] = result.is_null() ? std::nullopt : std::optional(read_result(std::move(result)));
  }
  return contents;
}

Journal::Journal(const Path& folder, const Settings& settings)
    : file_(folder / "journal"), descriptor_(open_file(file_, O_WRONLY | O_APPEND)), vault_(vault_of_home(settings)) {}

bool Journal::record(const std::string& id, const std::optional<JobResult>& result) {
  if (!result || !carries_secrets(*result)) return append(id, result);
  try {
    std::ignore = append(id, vault_.seal(to_text(result)));
  } catch (const Failure&) {
    // With no key, the runner's memory is the only copy.
  }
  return false;
}

bool Journal::append(const std::string& id, const Json& entry) {
  // The newline comes first, so that a line cut short by a full disk does not spoil the next.
  std::string& line = lines_[id];
  line = '\n' + to_text(Json::array({id, entry}));
  return write_all(descriptor_.get(), line);
}

void Journal::record_session(const std::string& id, const SessionLeader& leader, const std::string& runner) {
  const std::string line = '\n' + to_text(Json::array({id, leader.pid, leader.began, runner}));
  lines_[id] += line;
  std::ignore = write_all(descriptor_.get(), line);
}

void Journal::forget(const std::string& id) {
  if (const auto entry = lines_.extract(id)) forgotten_bytes_ += entry.mapped().size();
  if (forgotten_bytes_ > size_t{1} << 18) compact();
}

void Journal::compact() {
  forgotten_bytes_ = 0;
  std::string text = boot_id();
  for (const auto& [id, line] : lines_) text += line;
  const Path draft = Path(file_) += ".new";
  Descriptor fresh(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
  // If there is no room, the long journal is still right.
  if (fresh && write_all(fresh.get(), text) && rename(draft.c_str(), file_.c_str()) == 0)
    descriptor_ = std::move(fresh);
}

}  // namespace etesian
