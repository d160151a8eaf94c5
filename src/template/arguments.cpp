#include "template/arguments.hpp"

namespace etesian::templates {

void Arguments::bind_into(std::span<const Parameter> parameters, std::span<Value> values) const {
  size_t used = 0;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const auto& [name, fallback] = parameters[i];
    if (const Value* given = i < positional.size() ? &positional[i] : find_member(keywords, name)) {
      values[i] = *given;
      ++used;
    } else if (fallback) {
      values[i] = *fallback;
    } else {
      decline();
    }
  }
  decline_unless(used == positional.size() + keywords.size());
}

}  // namespace etesian::templates
