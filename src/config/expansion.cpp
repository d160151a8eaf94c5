#include "config/expansion.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

namespace etesian {
namespace {

std::string expand_variables(std::string_view text, const Environment& environment) {
  constexpr std::string_view name_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  std::string result;
  for (size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$')) {
    result += text.substr(0, at);
    text.remove_prefix(at);
    const size_t close = text.starts_with("${") ? text.find('}') : std::string_view::npos;
    const bool braced = close != std::string_view::npos;
    const std::string_view reference = text.substr(0, braced ? close + 1 : text.find_first_not_of(name_letters, 1));
    const auto found = environment.find(braced ? reference.substr(2, close - 2) : reference.substr(1));
    result += found == environment.end() ? reference : found->second;
    text.remove_prefix(reference.size());
  }
  return result += text;
}

std::string expand_user(const std::string& text, const Environment& environment) {
  if (!text.starts_with('~')) return text;
  const size_t end = std::min(text.find('/'), text.size());
  std::string folder;
  if (const auto home = environment.find("HOME"); end == 1 && home != environment.end()) {
    folder = home->second;
  } else {
    const passwd* user = end == 1 ? getpwuid(getuid()) : getpwnam(text.substr(1, end - 1).c_str());
    if (!user) return text;
    folder = user->pw_dir;
  }
  folder.erase(folder.find_last_not_of('/') + 1);
  folder += text.substr(end);
  return folder.empty() ? "/" : folder;
}

Result<std::vector<std::string>> split_words(std::string_view command) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < command.size(); ++at) {
    const char letter = command[at];
    if (!quote && std::string_view(" \t\r\n").find(letter) != std::string_view::npos) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const char next = at + 1 < command.size() ? command[at + 1] : '\0';
    if (letter == '\\' && next && (!quote || (quote == '"' && (next == '"' || next == '\\')))) {
      words.back() += command[++at];
    } else if (letter == quote) {
      quote = 0;
    } else if (!quote && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      words.back() += letter;
    }
  }
  if (quote) return Diagnostic{.cause = "it has a quote that is never closed"};
  if (words.empty()) return Diagnostic{.cause = "it is empty"};
  return words;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Result<std::string> expand(std::string text, const Environment& environment) {
  constexpr int most_rounds = 32;
  constexpr size_t longest = 1 << 20;
  for (int round = 0; round < most_rounds; ++round) {
    std::string next = expand_user(expand_variables(text, environment), environment);
    if (next == text) return text;
    if (next.size() > longest) break;
    text = std::move(next);
  }
  return Diagnostic{.cause = "it uses an environment variable that refers to itself"};
}

Result<std::string> output_of_command(std::string_view command, const Environment& environment) {
  const Result<std::vector<std::string>> parsed = split_words(command);
  if (!parsed) return parsed.error();
  std::vector<std::string> words = *parsed;
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) variables.push_back(fmt::format("{}={}", name, value));

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("make a pipe");
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, writer.get(), STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0].c_str(), &actions, nullptr, null_terminated(words).data(),
                                 null_terminated(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  writer.close();
  if (error != 0) {
    return Diagnostic{.cause = fmt::format("cannot start {}: {}", words[0], std::generic_category().message(error))};
  }

  std::string output;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(read(reader.get(), block.data(), block.size()))) > 0;) {
    output.append(block.data(), static_cast<size_t>(count));
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (status == 0) return output;
  return Diagnostic{.cause = WIFEXITED(status) ? fmt::format("{} exited with {}", words[0], WEXITSTATUS(status))
                                               : fmt::format("{} was ended by signal {}", words[0], WTERMSIG(status))};
}

}  // namespace etesian
