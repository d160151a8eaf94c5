#pragma once

#include "yaml/definition.hpp"

namespace etesian::yaml {

/// Reads a document with `$NAME` and `${NAME}` replaced by the variables that are set, before it is parsed, as in
/// dag-factory. Those in a `bash_command` are left to the shell, which knows the task's variables and its own quoting.
[[nodiscard]] Result<NodePtr> read_with_variables(std::string_view text, const Path& file,
                                                  const Surroundings& surroundings);

/// Whether a template field's text is the name of a file that holds the template.
[[nodiscard]] bool names_a_script(const std::string& text);

}  // namespace etesian::yaml
