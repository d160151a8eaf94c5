#include "config/ini_file.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace etesian {
namespace {

/// Python's strip() also removes the wide spaces that an input method or a web page leaves behind.
std::string_view strip_spaces(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    text = trim(text);
    for (const std::string_view space : {"\u00A0", "\u3000"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return line;
}

void interpolate(const IniFile::Section& section, std::string_view raw, int depth, std::string& result) {
  constexpr int deepest = 10;
  constexpr size_t longest = 1 << 20;
  if (depth > deepest) {
    throw Failure("its %(name)s references go over 10 levels deep",
                  "remove any that leads back to it, or write one out");
  }
  if (result.size() > longest) {
    throw Failure("its %(name)s references make it longer than 1 MiB", "refer to fewer or shorter values");
  }
  for (size_t at = raw.find('%'); at != std::string_view::npos; at = raw.find('%')) {
    result += raw.substr(0, at);
    raw.remove_prefix(at);
    if (raw.starts_with("%%")) {
      result += '%';
      raw.remove_prefix(2);
      continue;
    }
    const size_t close = raw.find(')');
    if (!raw.starts_with("%(") || close == std::string_view::npos || !raw.substr(close).starts_with(")s")) {
      throw Failure("it has a lone %", "write %% for a percent sign");
    }
    const std::string name = lower(raw.substr(2, close - 2));
    const auto other = section.find(name);
    if (other == section.end()) {
      throw Failure(fmt::format("it refers to %({})s, which its section doesn't set", name),
                    "set that key, or write %% for a percent sign");
    }
    interpolate(section, other->second.raw, depth + 1, result);
    raw.remove_prefix(close + 2);
  }
  result += raw;
}

}  // namespace

IniFile::IniFile(std::string name, std::string_view text) : name_(std::move(name)) {
  int number = 0;
  const auto fault = [&](std::string cause, std::string fix) {
    return Failure(Diagnostic{.where = {name_, number}, .cause = std::move(cause), .fix = std::move(fix)});
  };
  if (text.find('\0') != std::string_view::npos) throw fault("the file is not UTF-8 text", "save it as UTF-8");

  Section* section = nullptr;
  Entry* entry = nullptr;
  size_t entry_indent = 0;
  size_t blank_lines = 0;
  while (!text.empty()) {
    ++number;
    const std::string_view whole = take_line(text);
    const std::string_view line = strip_spaces(whole);
    if (line.empty()) ++blank_lines;
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;

    const auto indent = static_cast<size_t>(line.data() - whole.data());
    const size_t gap = std::exchange(blank_lines, 0);
    if (entry && indent > entry_indent) {
      entry->raw.append(gap + 1, '\n').append(line);
      continue;
    }
    entry_indent = indent;

    if (const size_t close = line.rfind(']'); line.starts_with('[') && close != std::string_view::npos && close > 1) {
      const auto [place, is_new] = sections_.try_emplace(std::string(line.substr(1, close - 1)));
      if (!is_new && place->first != "DEFAULT") {
        throw fault(fmt::format("section [{}] appears twice", place->first), "move its keys under the first heading");
      }
      section = &place->second;
      entry = nullptr;
      continue;
    }
    if (!section) throw fault("this line comes before any section", "put a heading such as [core] above it");

    const size_t separator = line.find_first_of("=:");
    if (separator == std::string_view::npos || separator == 0) {
      throw fault("this line is neither a [section] nor a key = value",
                  "indent it if it continues the value above, or start it with # if it is a comment");
    }
    const auto [place, is_new] = section->try_emplace(lower(strip_spaces(line.substr(0, separator))));
    if (!is_new) {
      throw fault(fmt::format("'{}' is already set on line {}", place->first, place->second.line), "keep one of them");
    }
    entry = &place->second;
    *entry = {std::string(strip_spaces(line.substr(separator + 1))), number};
  }

  if (const auto shared = sections_.extract("DEFAULT")) {
    for (auto& [title, keys] : sections_) keys.insert(shared.mapped().begin(), shared.mapped().end());
  }
}

const IniFile::Entry* IniFile::find(std::string_view section, std::string_view key) const {
  const auto keys = sections_.find(section);
  if (keys == sections_.end()) return nullptr;
  const auto entry = keys->second.find(key);
  return entry == keys->second.end() ? nullptr : &entry->second;
}

Result<std::string> IniFile::value(std::string_view section, std::string_view key) const {
  const Entry* entry = find(section, key);
  ensure(entry != nullptr, "only a key that the file has is read");
  try {
    std::string result;
    interpolate(sections_.find(section)->second, entry->raw, 0, result);
    return result;
  } catch (const Failure& failure) {
    return Diagnostic{.where = {name_, entry->line},
                      .cause = fmt::format("cannot read [{}] {}: {}", section, key, failure.what()),
                      .fix = failure.diagnostic().fix};
  }
}

}  // namespace etesian
