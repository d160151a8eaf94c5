#pragma once

#include "yaml/given.hpp"

namespace etesian::yaml {

struct FormContext {
  const Settings& settings;
  const Surroundings& surroundings;
  /// Where script files are looked for.
  std::vector<Path> search_path;
};

struct NativeForm {
  /// The task's `native` member. A trigger's `logical_date` is null if it was given as null.
  Json form;
  /// The texts of its template fields.
  std::vector<std::string> templates;
};

/// Takes the arguments of an operator that the engine can run, by the rules of its class in python/etesian.
[[nodiscard]] NativeForm native_form(const std::string& native_class, const TaskDefinition& task, Given& given,
                                     const FormContext& context);

}  // namespace etesian::yaml
