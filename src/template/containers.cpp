#include "template/containers.hpp"

#include <algorithm>

#include "template/strings.hpp"
#include "template/unicode.hpp"

namespace etesian::templates {
namespace {

bool may_be_dict_attribute(std::string_view name) {
  return name.starts_with("__") || is_one_of(name, {"clear", "copy", "fromkeys", "get", "items", "keys", "pop",
                                                    "popitem", "setdefault", "update", "values"});
}

const std::vector<Value>& indexable_items(const Value& value) {
  const auto& sequence = value.as<Sequence>();
  decline_unless(sequence.kind != Sequence::Kind::Lazy);
  return *sequence.items;
}

template <class Items>
Items sliced(const Items& items, const Value& start, const Value& stop, const Value& step) {
  const Integer size = std::ssize(items);
  const Integer stride = step.is<None>() ? 1 : std::clamp(step.as<Integer>(), -size - 1, size + 1);
  decline_unless(stride != 0);
  const Integer lowest = stride > 0 ? 0 : -1;
  const Integer highest = lowest + size;
  const auto position = [&](const Value& bound, Integer fallback) {
    if (bound.is<None>()) return fallback;
    const Integer index = bound.as<Integer>();
    return std::clamp(index < 0 ? index + size : index, lowest, highest);
  };
  const Integer end = position(stop, stride > 0 ? highest : lowest);
  Items result;
  for (Integer at = position(start, stride > 0 ? lowest : highest); stride > 0 ? at < end : at > end; at += stride) {
    result.push_back(items[static_cast<size_t>(at)]);
  }
  return result;
}

}  // namespace

Value data_attribute(const Value& value, const std::string& name) {
  decline_unless(value.is<Dict>() && !may_be_dict_attribute(name));
  return data_item(value, name);
}

Value data_item(const Value& value, const Value& key) {
  if (const auto* dict = value.get_if<Dict>()) {
    if (const Value* found = find_member(*dict->members, key.as<std::string>())) return *found;
    decline_unless(!may_be_dict_attribute(key.as<std::string>()));
    return Undefined{};
  }
  const Integer size = length_of(value);
  const Integer index = key.as<Integer>();
  if (index < -size || index >= size) return Undefined{};
  const auto at = static_cast<size_t>(index < 0 ? index + size : index);
  if (const auto* text = value.get_if<std::string>()) return to_utf8(code_points(*text).substr(at, 1));
  return indexable_items(value)[at];
}

Value slice_of(const Value& value, const Value& start, const Value& stop, const Value& step) {
  if (const auto* text = value.get_if<std::string>()) return to_utf8(sliced(code_points(*text), start, stop, step));
  return {sliced(indexable_items(value), start, stop, step), value.as<Sequence>().kind};
}

Integer length_of(const Value& value) {
  if (const auto* text = value.get_if<std::string>()) return std::ssize(code_points(*text));
  if (const auto* dict = value.get_if<Dict>()) return std::ssize(*dict->members);
  return std::ssize(indexable_items(value));
}

bool contains(const Value& container, const Value& wanted) {
  if (const auto* text = container.get_if<std::string>()) {
    return find_part(*text, wanted.as<std::string>()) != std::string_view::npos;
  }
  if (const auto* dict = container.get_if<Dict>()) {
    return find_member(*dict->members, wanted.as<std::string>()) != nullptr;
  }
  return std::ranges::any_of(indexable_items(container), [&](const Value& item) { return are_equal(item, wanted); });
}

Value call_dict_method(const Dict& dict, std::string_view name, const Arguments& arguments) {
  if (name == "get") {
    const auto [key, fallback] = arguments.bind({{}, {"", None{}}});
    const Value* found = find_member(*dict.members, key.as<std::string>());
    return found != nullptr ? *found : fallback;
  }
  arguments.expect_none();
  decline_unless(name == "keys" || name == "values");
  std::vector<Value> view;
  for (const auto& [key, value] : *dict.members) view.push_back(name == "keys" ? Value(key) : value);
  return {std::move(view), Sequence::Kind::Lazy};
}

}  // namespace etesian::templates
