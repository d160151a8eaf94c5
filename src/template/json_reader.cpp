#include "template/json_reader.hpp"

#include <limits>

#include "base/json.hpp"

namespace etesian::templates {
namespace {

constexpr size_t max_json_depth = 32;

/// A SAX handler, since only that sees whether a float was written as an integer. Returning false stops the parser.
class ValueBuilder {
 public:
  Value result() && { return std::move(open_.front().items.front()); }

  bool null() { return add(None{}); }
  bool boolean(bool flag) { return add(flag); }
  bool number_integer(Integer number) { return add(number); }
  bool number_unsigned(std::uint64_t number) {
    return number <= std::numeric_limits<Integer>::max() && add(static_cast<Integer>(number));
  }
  bool number_float(double number, const std::string& written) {
    return written.find_first_of(".eE") != std::string::npos && add(number);
  }
  bool string(std::string& text) { return add(std::move(text)); }
  static bool binary(const Json::binary_t& /*bytes*/) { return false; }

  bool start_array(size_t /*size*/) { return open(); }
  bool start_object(size_t /*size*/) { return open(); }
  bool key(std::string& name) {
    if (is_one_of(name, {"__classname__", "__type", "__var", "__class"})) return false;
    open_.back().key = std::move(name);
    return true;
  }
  bool end_array() { return close(std::move(open_.back().items)); }
  bool end_object() { return close(std::move(open_.back().members)); }

  static bool parse_error(size_t /*at*/, const std::string& /*token*/, const Json::exception& /*why*/) { return false; }

 private:
  struct Container {
    std::vector<Value> items;
    Members members;
    /// Present in an object, once it has a key.
    std::optional<std::string> key;
  };

  bool add(Value value) {
    Container& container = open_.back();
    if (container.key) {
      set_member(container.members, *container.key, std::move(value));
    } else {
      container.items.push_back(std::move(value));
    }
    return container.items.size() <= max_text_size / sizeof(Value);
  }

  bool open() {
    open_.emplace_back();
    return open_.size() <= max_json_depth;
  }

  bool close(Value value) {
    open_.pop_back();
    return add(std::move(value));
  }

  std::vector<Container> open_{1};
};

}  // namespace

Value read_json(std::string_view text) {
  // This parser skips a byte order mark and stops at a null byte; Python refuses both.
  decline_unless(text.size() <= max_text_size && !text.starts_with('\xEF') && text.find('\0') == std::string::npos);
  ValueBuilder builder;
  decline_unless(Json::sax_parse(text, &builder));
  return std::move(builder).result();
}

}  // namespace etesian::templates
