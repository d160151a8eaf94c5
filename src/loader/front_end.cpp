#include "loader/front_end.hpp"

#include <algorithm>

#include "loader/cpp_front_end.hpp"
#include "loader/yaml_front_end.hpp"
#include "yaml/definition.hpp"

namespace etesian {

namespace {

template <class Test>
const FrontEnd* find_front_end(const Test& test) {
  static const std::vector<FrontEnd> front_ends = {
      {{".yml", ".yaml"}, yaml::defines_dags, read_yaml},
      cpp_front_end(),
  };
  const auto found = std::ranges::find_if(front_ends, test);
  return found == front_ends.end() ? nullptr : &*found;
}

}  // namespace

const FrontEnd* front_end_for_name(const Path& file) {
  const std::string extension = file.extension();
  return find_front_end([&](const FrontEnd& one) { return std::ranges::count(one.extensions, extension) > 0; });
}

const FrontEnd* front_end_for(const Path& file) {
  if (file.extension() == ".py" || file.extension() == ".zip") return nullptr;
  if (const FrontEnd* named = front_end_for_name(file)) return named;
  return find_front_end([&](const FrontEnd& one) { return one.claims_program != nullptr && one.claims_program(file); });
}

void read_in_python(const std::shared_ptr<Reading>& reading) {
  reading->run({.python = reading->import_job()}, [reading](JobResult result) { reading->finish(std::move(result)); });
}

}  // namespace etesian
