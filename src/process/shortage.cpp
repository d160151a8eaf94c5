#include "process/shortage.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace etesian {
namespace {

/// Null for an error that is no shortage.
const char* remedy_for_shortage(int error) {
  switch (error) {
    case EAGAIN:
      return "raise the limit on processes, or lower [core] parallelism";
    case ENOMEM:
    case ENOBUFS:
      return "free some memory, or lower [core] parallelism";
    case EMFILE:
    case ENFILE:
      return "raise `ulimit -n`, or lower [core] parallelism";
    case ENOSPC:
    case EDQUOT:
      return "make room on the disk";
    default:
      return nullptr;
  }
}

}  // namespace

void fail_to_start(std::string_view action) {
  const int error = errno;
  const char* remedy = remedy_for_shortage(error);
  if (remedy == nullptr) fail_with_errno(action);
  throw Shortage(fmt::format("cannot {}: {}", action, std::generic_category().message(error)), remedy);
}

}  // namespace etesian
