#include "process/mark.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <cstdlib>
#include <string_view>

#include "base/files.hpp"
#include "base/text.hpp"

namespace etesian {
namespace {

/// The runner's half and the attempt's leave the sign bit clear, for programs that read limits as signed.
constexpr int bits_of_a_half = 31;

uint64_t half_of_number(const std::string& name) { return std::stoull(digest(name).substr(0, 8), nullptr, 16) >> 1; }

uint64_t lock_limit_of(pid_t pid) {
  if (rlimit limit{}; prlimit(pid, RLIMIT_LOCKS, nullptr, &limit) == 0) return limit.rlim_cur;
  // Another user's limits can be read only here.
  constexpr std::string_view label = "Max file locks";
  const Result<std::string> limits = read_file(fmt::format("/proc/{}/limits", pid));
  const size_t at = limits ? limits->find(label) : std::string::npos;
  return at == std::string::npos ? 0 : std::strtoull(limits->c_str() + at + label.size(), nullptr, 10);
}

}  // namespace

ProcessMark ProcessMark::of_runner(const std::string& runner) {
  ProcessMark mark;
  mark.variable_ = fmt::format("{}={}", runner_mark, runner);
  mark.number_ = (uint64_t{1} << bits_of_a_half | half_of_number(runner)) << bits_of_a_half;
  mark.free_bits_ = bits_of_a_half;
  return mark;
}

ProcessMark ProcessMark::of_attempt(const std::string& runner, const std::string& attempt) {
  ProcessMark mark;
  mark.variable_ = fmt::format("{}={}", attempt_mark, attempt);
  mark.number_ = of_runner(runner).number_ | half_of_number(attempt);
  return mark;
}

void ProcessMark::put_on(pid_t pid) const {
  // Under a hard limit this is refused, and the variable is the only mark.
  const rlimit limit{number_, RLIM_INFINITY};
  prlimit(pid, RLIMIT_LOCKS, &limit, nullptr);
}

bool ProcessMark::is_on(pid_t pid) const {
  if (lock_limit_of(pid) >> free_bits_ == number_ >> free_bits_) return true;
  const Result<std::string> environment = read_file(fmt::format("/proc/{}/environ", pid));
  return environment && ('\0' + *environment).find('\0' + variable_ + '\0') != std::string::npos;
}

}  // namespace etesian
