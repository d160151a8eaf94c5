#include "runner/program.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "process/python.hpp"

namespace etesian {

bool is_dag_program(const Path& file) {
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const auto read_at = [&](void* into, size_t size, uint64_t offset) {
    return pread(opened.get(), into, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
  };
  Elf64_Ehdr header{};
  if (!read_at(&header, sizeof header, 0) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
  // As in src/sdk/main/main.cpp. The last word is the protocol's version.
  constexpr struct {
    Elf64_Nhdr head{8, 4, 1};
    std::array<char, 8> name{"etesian"};
    uint32_t protocol = 1;
  } note;
  for (size_t at = 0; at < header.e_phnum; ++at) {
    Elf64_Phdr segment{};
    if (!read_at(&segment, sizeof segment, header.e_phoff + at * sizeof segment)) return false;
    if (segment.p_type != PT_NOTE) continue;
    std::string notes(std::min<uint64_t>(segment.p_filesz, 65536), '\0');
    if (!read_at(notes.data(), notes.size(), segment.p_offset)) return false;
    if (memmem(notes.data(), notes.size(), &note, sizeof note) != nullptr) return true;
  }
  return false;
}

PythonChild start_program(RunnerContext& context, const std::string& job_id, const JobSpec& spec) {
  const std::string& program = spec.program;
  // The file may have been replaced since it was loaded.
  if (!is_dag_program(program)) throw Failure(fmt::format("{} is gone, or is not a DAG program", program));
  auto [ours, theirs] = socket_pair();
  auto [to_read, to_write] = make_pipe();
  Environment environment = python_environment(context.settings);
  environment[attempt_mark] = job_id;
  Names words = spec.after_plugins ? python_command(context.settings, "etesian.worker.before_program") : Names{};
  words.insert(words.end(), {program, "--etesian-job"});
  const pid_t pid =
      spawn({words, std::move(environment), std::nullopt, {-1, to_write.get(), to_write.get(), theirs.get()}});
  return {.channel = std::make_unique<Channel>(context.loop, std::move(ours)),
          .output = Output::follow(context.loop, std::move(to_read)),
          .pid = pid,
          .name = "the program"};
}

}  // namespace etesian
