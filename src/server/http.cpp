#include "server/http.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "config/percent_encoding.hpp"
#include "config/user_json.hpp"

namespace etesian::api {
namespace {

void drop_non_finite(Json& value) {
  if (value.is_structured()) {
    for (Json& member : value) drop_non_finite(member);
  } else if (value.is_binary() && std::isdigit(value.get_binary().back()) == 0) {
    value = nullptr;
  }
}

bool has_big_integer(const Json& value) {
  return value.is_structured() ? std::any_of(value.begin(), value.end(), has_big_integer) : value.is_binary();
}

}  // namespace

std::string_view Request::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

Response json_response(Json value, int status) {
  Response response{.status = status, .content_type = "application/json"};
  response.json.emplace(std::move(value));
  return response;
}

Response no_content() { return {.status = 204}; }

Response collection(const char* name, Json rows, long long total) {
  Json body = Json::object();
  body["total_entries"] = total;
  body[name] = std::move(rows);
  return json_response(std::move(body));
}

HttpError invalid(const std::vector<std::string>& where, std::string_view message, std::string_view type) {
  return {422, Json::array({Json{{"loc", where}, {"msg", message}, {"type", type}}})};
}

Json user_value(std::string_view text) {
  Result<Json> parsed = parse_user_json(text);
  if (!parsed) return text;
  Json value = std::move(parsed).value();
  drop_non_finite(value);
  return value;
}

std::string reply_text(const Json& value) {
  return has_big_integer(value) ? to_python_text(value, -1, false) : to_text(value);
}

std::vector<std::pair<std::string, std::string>> parse_query(std::string_view text) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (std::string& part : split(text, '&')) {
    if (part.empty()) continue;
    std::ranges::replace(part, '+', ' ');
    const size_t equals = std::min(part.find('='), part.size());
    pairs.emplace_back(percent_decode(part.substr(0, equals)),
                       percent_decode(part.substr(std::min(equals + 1, part.size()))));
  }
  return pairs;
}

}  // namespace etesian::api
