#include "server/ui_files.hpp"

#include <cstdlib>

// web/build.js writes the pack: for each file a line "NAME SIZE" and its bytes. A zero byte ends it.
asm(".pushsection .rodata\n"
    ".globl etesian_ui_pack\n"
    "etesian_ui_pack:\n"
    ".incbin \"" ETESIAN_UI_PACK
    "\"\n"
    ".byte 0\n"
    ".popsection\n");
extern "C" const char etesian_ui_pack[];

namespace etesian {

std::optional<std::string_view> ui_file(std::string_view name) {
  for (const char* at = etesian_ui_pack; *at != '\0';) {
    const char* space = at;
    while (*space != ' ') ++space;
    char* line_end = nullptr;
    const size_t size = std::strtoul(space, &line_end, 10);
    if (std::string_view(at, space) == name) return std::string_view(line_end + 1, size);
    at = line_end + 1 + size;
  }
  return std::nullopt;
}

}  // namespace etesian
