#include "cli/selection.hpp"

#include "base/text.hpp"
#include "cli/subcommand.hpp"
#include "loader/ignore_rules.hpp"

namespace etesian::cli {

Names matching(std::string_view kind, const std::string& pattern, const Names& ids) {
  // The loader already searches names with Python's regular expressions, and a second engine would be slow to compile.
  IgnoreRules rules;
  std::vector<Diagnostic> errors;
  rules.add({{pattern}}, IgnoreSyntax::Regexp, "", errors);
  Names found;
  std::ranges::copy_if(ids, std::back_inserter(found),
                       [&](const std::string& id) { return rules.ignores(id, errors); });
  if (!errors.empty()) {
    throw UsageError(fmt::format("'{}' cannot be used as a regular expression", pattern),
                     "write .* for any text, and a backslash before a special character");
  }
  if (found.empty()) throw Failure(fmt::format("no {} matches '{}'", kind, pattern), suggest(pattern, ids));
  return found;
}

}  // namespace etesian::cli
