#pragma once

#include "template/arguments.hpp"

namespace etesian::templates {

/// `value.name`, for plain data. Jinja2 tries an attribute first, and then a key.
[[nodiscard]] Value data_attribute(const Value& value, const std::string& name);

/// `value[key]`, for plain data. Jinja2 tries a key first, and then an attribute.
[[nodiscard]] Value data_item(const Value& value, const Value& key);

[[nodiscard]] Value slice_of(const Value& value, const Value& start, const Value& stop, const Value& step);
[[nodiscard]] Integer length_of(const Value& value);
[[nodiscard]] bool contains(const Value& container, const Value& wanted);

[[nodiscard]] Value call_dict_method(const Dict& dict, std::string_view name, const Arguments& arguments);

}  // namespace etesian::templates
