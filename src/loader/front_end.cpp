#include "loader/front_end.hpp"

#include <algorithm>

namespace etesian {

const FrontEnd* front_end_for(const Path& file) {
  static const std::vector<FrontEnd> front_ends = {};
  const auto found = std::ranges::find_if(front_ends, [extension = file.extension().string()](const FrontEnd& one) {
    return std::ranges::count(one.extensions, extension) > 0;
  });
  return found == front_ends.end() ? nullptr : &*found;
}

void read_in_python(const std::shared_ptr<Reading>& reading) {
  reading->run({{"python", reading->job("load")}}, [reading](Json result) { reading->finish(std::move(result)); });
}

}  // namespace etesian
