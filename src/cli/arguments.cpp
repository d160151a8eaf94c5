// CLI11 is slow to compile, so no other file includes it.
#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/text.hpp"

namespace etesian::cli {
namespace {

using Kind = Parameter::Kind;

std::string key_of(const Parameter& parameter) {
  const std::vector<std::string> names = split(parameter.names, ',');
  const auto long_name = std::ranges::find_if(names, [](const std::string& name) { return name.starts_with("--"); });
  return long_name == names.end() ? names.front() : *long_name;
}

CLI::Option* declare(CLI::App& app, const Parameter& parameter) {
  std::string help = parameter.help;
  if (!parameter.choices.empty()) help += fmt::format(": {}", fmt::join(parameter.choices, ", "));
  if (parameter.fallback) help += fmt::format(" (default {})", *parameter.fallback);
  if (parameter.kind == Kind::Flag) return app.add_flag(parameter.names)->description(help)->disable_flag_override();
  CLI::Option* option = app.add_option(parameter.names)->description(help)->take_all()->required(parameter.required);
  if (parameter.repeats) option->expected(0, -1)->allow_extra_args();
  return parameter.kind == Kind::Argument ? option : option->type_name("VALUE");
}

/// Checks the flags' names ahead of CLI11, whose first complaint would be about a side effect of a wrong one.
/// Returns the words in the form that CLI11 takes.
std::vector<std::string> screen(const Subcommand& subcommand, const std::vector<Parameter>& parameters,
                                const std::vector<std::string>& words) {
  std::map<std::string, const Parameter*> flags = {{"-h", nullptr}, {"--help", nullptr}};
  std::vector<std::string> long_names;
  for (const Parameter& parameter : parameters) {
    for (const std::string& name : split(parameter.names, ',')) flags.emplace(name, &parameter);
    if (parameter.kind != Kind::Argument && parameter.kind != Kind::Refused) long_names.push_back(key_of(parameter));
  }

  std::vector<std::string> options;
  std::vector<std::string> arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      arguments.insert(arguments.end(), word + 1, words.end());
      break;
    }
    const bool is_long = word->starts_with("--");
    const std::string name = word->substr(0, is_long ? word->find('=') : 2);
    const auto known = flags.find(name);
    // As in argparse, "-", a negative number and a phrase are arguments.
    const bool plain = word->size() < 2 || word->find_first_not_of("-.0123456789") == std::string::npos ||
                       (known == flags.end() && word->find_first_of(" \n") != std::string::npos);
    if (!word->starts_with('-') || plain) {
      arguments.push_back(*word);
      continue;
    }
    if (known == flags.end()) {
      const std::string nearest = is_long ? suggest(name, long_names) : "";
      throw UsageError(fmt::format("'{}' has no flag {}", subcommand.name, name),
                       nearest.empty() ? fmt::format("see 'etesian {} --help'", subcommand.name) : nearest);
    }
    const Kind kind = known->second ? known->second->kind : Kind::Flag;
    if (kind == Kind::Refused) {
      throw UsageError(fmt::format("etesian does not support {} of '{}'", name, subcommand.name), known->second->help);
    }
    if (kind == Kind::Flag) {
      options.push_back(*word);
    } else if (word->size() > name.size()) {
      options.insert(options.end(), {name, word->substr(name.size() + ((*word)[name.size()] == '=' ? 1 : 0))});
    } else if (++word != words.end() && !(word->starts_with('-') && flags.contains(*word))) {
      options.insert(options.end(), {name, *word});
    } else {
      throw UsageError(fmt::format("{} needs a value", name));
    }
  }

  const auto most = static_cast<size_t>(std::ranges::count(parameters, Kind::Argument, &Parameter::kind));
  if (arguments.size() > most && std::ranges::none_of(parameters, &Parameter::repeats)) {
    throw UsageError(fmt::format("'{}' takes {}, and '{}' is one more", subcommand.name,
                                 counted(static_cast<long long>(most), "argument"), arguments[most]),
                     fmt::format("quote a value that has spaces, or see 'etesian {} --help'", subcommand.name));
  }
  if (!arguments.empty()) options.emplace_back("--");
  options.insert(options.end(), arguments.begin(), arguments.end());
  return {options.rbegin(), options.rend()};
}

std::vector<std::string> values_of(const Parameter& parameter, const std::vector<std::string>& typed) {
  if (typed.empty()) return parameter.fallback ? std::vector{*parameter.fallback} : typed;
  if (parameter.repeats) return typed;
  if (parameter.kind == Kind::List) {
    std::vector<std::string> items;
    for (const std::string& list : typed) {
      for (const std::string& item : split(list, ',')) items.emplace_back(trim(item));
    }
    return items;
  }
  if (!parameter.choices.empty() && std::ranges::count(parameter.choices, typed.back()) == 0) {
    throw UsageError(fmt::format("{} is '{}', but must be one of {}", key_of(parameter), typed.back(),
                                 fmt::join(parameter.choices, ", ")),
                     suggest(typed.back(), parameter.choices));
  }
  return {typed.back()};
}

}  // namespace

std::optional<Invocation> parse_arguments(const Subcommand& subcommand, const std::vector<std::string>& words) {
  std::vector<Parameter> parameters = subcommand.parameters;
  if (!parameters.empty() && parameters[0].kind == Kind::Rest) return Invocation({{parameters[0].names, words}});
  if (std::ranges::none_of(parameters, [](const Parameter& parameter) { return parameter.names.starts_with("-v,"); })) {
    parameters.push_back(flag("-v,--verbose", "Accepted as in Airflow; the output is the same"));
  }

  CLI::App app(subcommand.help, "etesian " + subcommand.name);
  std::vector<std::pair<const Parameter*, const CLI::Option*>> declared;
  for (const Parameter& parameter : parameters) {
    if (parameter.kind != Kind::Refused) declared.emplace_back(&parameter, declare(app, parameter));
  }
  try {
    app.parse(screen(subcommand, parameters, words));
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), fmt::format("see 'etesian {} --help'", subcommand.name));
  }

  Invocation::Values values;
  for (const auto& [parameter, option] : declared)
    values[key_of(*parameter)] = values_of(*parameter, option->results());
  return Invocation(std::move(values));
}

}  // namespace etesian::cli
