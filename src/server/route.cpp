#include "server/route.hpp"

#include "base/text.hpp"
#include "ops/command_queue.hpp"

namespace etesian::api {

const std::string& Exchange::path(std::string_view name) const { return parameters.at(std::string(name)); }

int Exchange::path_integer(std::string_view name) const {
  const std::optional<long long> number = parse_integer(path(name));
  if (!number || !std::in_range<int>(*number)) {
    throw invalid({"path", std::string(name)}, "It must be an integer", "int_parsing");
  }
  return static_cast<int>(*number);
}

bool Exchange::updates(const std::string& member) const {
  Names named;
  for (const std::string& item : member_or<Names>(query, "update_mask")) {
    std::ranges::move(split(item, ','), std::back_inserter(named));
  }
  for (const std::string& name : named) {
    if (std::ranges::count(route.body, name, &Field::name) == 0) {
      throw HttpError(400, fmt::format("update_mask names '{}', which cannot be updated", name));
    }
  }
  return body.contains(member) && (named.empty() || std::ranges::count(named, member) > 0);
}

std::string Exchange::base_path() const { return base_path_of(settings()); }

Json Exchange::submit(const Command& command, int refused) const {
  Answer answer;
  try {
    answer = post_command(command, store(), settings());
  } catch (const Failure& failure) {
    throw HttpError(503, failure.diagnostic().cause);
  }
  if (!answer.refusal) return std::move(answer.value);
  throw HttpError(status_of_refusal(answer.code, refused), in_one_line(*answer.refusal));
}

Submit Exchange::submitter(int refused) const {
  return [this, refused](const Command& command) { return submit(command, refused); };
}

int status_of_refusal(const std::string& code, int otherwise) {
  static const std::map<std::string, int> statuses{{"forbidden", 403},  {"dag_not_found", 404}, {"not_found", 404},
                                                   {"run_exists", 409}, {"conflict", 409},      {"not_waiting", 409},
                                                   {"dag_loading", 503}};
  return statuses.contains(code) ? statuses.at(code) : otherwise;
}

Route& Route::with_query(Fields fields) {
  query = std::move(fields);
  return *this;
}

Route& Route::with_body(Fields fields) {
  body = std::move(fields);
  return *this;
}

Route& Route::with_status(int code) {
  status = code;
  return *this;
}

Route& Route::with_reply(Fields fields) {
  reply = std::move(fields);
  return *this;
}

Route& add_route(Routes& routes, std::string method, std::string path, std::string name, Role role, std::string summary,
                 std::function<Response(Exchange&)> handler) {
  return routes.emplace_back(
      Route{std::move(method), std::move(path), std::move(name), role, std::move(summary), {}, {}, std::move(handler)});
}

std::string base_path_of(const Settings& settings) {
  const std::string url = settings.text("api", "base_url");
  const size_t scheme_end = url.find("://");
  const size_t start = url.find('/', scheme_end == std::string::npos ? 0 : scheme_end + 3);
  std::string path = start == std::string::npos ? "" : url.substr(start);
  while (path.ends_with('/')) path.pop_back();
  // It goes into a page and a cookie as it is.
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("/-._~%").find(static_cast<char>(letter)) != std::string::npos;
  };
  if (!std::ranges::all_of(path, is_plain) || path.starts_with("//")) {
    throw Failure(fmt::format("'{}', of [api] base_url, cannot be a base path", path),
                  "use ASCII letters, digits and /-._~%");
  }
  return path;
}

Fields update_mask() { return {field::text("update_mask").list()}; }

}  // namespace etesian::api
