#include "config/percent_encoding.hpp"

#include <fmt/format.h>

#include <charconv>

namespace etesian {

std::string percent_encode(std::string_view text, std::string_view safe) {
  constexpr std::string_view unreserved = "_.-~";
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool stays = (byte < 0x80 && std::isalnum(byte)) || unreserved.find(letter) != std::string_view::npos ||
                       safe.find(letter) != std::string_view::npos;
    encoded += stays ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* digits = text.data() + at + 1;
    if (text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else {
      decoded += text[at];
    }
  }
  return decoded;
}

}  // namespace etesian
