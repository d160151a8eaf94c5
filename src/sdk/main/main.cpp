// A library of its own, so that a user's unit test can link the rest and bring its own main.
#include <cstdint>

namespace etesian::inline v1::detail {

int run_program(int argc, char** argv);

/// The ELF note by which the engine knows a DAG program without running it. Stripping keeps it.
struct ProgramNote {
  std::uint32_t name_size = 8, description_size = 4, type = 1;
  char name[8] = "etesian";
  std::uint32_t protocol = 1;
};
[[gnu::used, gnu::section(".note.etesian"), gnu::aligned(4)]] constexpr ProgramNote program_note;

}  // namespace etesian::inline v1::detail

int main(int argc, char** argv) { return etesian::detail::run_program(argc, argv); }
