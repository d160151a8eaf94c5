#include "server/server.hpp"

#include <set>

#include "base/text.hpp"
#include "config/percent_encoding.hpp"
#include "config/shared_home.hpp"
#include "config/user_json.hpp"
#include "ops/opening.hpp"
#include "ops/submit.hpp"
#include "ops/users.hpp"
#include "runner/output.hpp"
#include "server/guard.hpp"
#include "server/reading_place.hpp"

namespace etesian::api {
namespace {

constexpr size_t largest_anonymous_body = 16 << 10;
/// An object keeps its members in order, so reading one takes quadratic time.
constexpr long most_body_members = 50'000;

struct Match {
  const Route* route = nullptr;
  std::map<std::string, std::string, std::less<>> parameters;
  /// A letter for each segment: a for a literal, b for `{name}`, c for `{name*}`. Of two matches, the lesser wins.
  std::string looseness;
};

std::optional<Match> match_path(const Route& route, const Names& pattern, const Names& segments) {
  Match match{&route};
  for (size_t at = 0; at < pattern.size(); ++at) {
    const std::string& part = pattern[at];
    if (part.ends_with("*}")) {
      const bool is_page = at == 1;
      if (is_page ? segments.size() > 1 && (segments[1] == "api" || segments[1] == "auth") : at == segments.size())
        return {};
      match.parameters[part.substr(1, part.size() - 3)] =
          fmt::format("{}", fmt::join(segments.begin() + static_cast<long>(at), segments.end(), "/"));
      match.looseness += 'c';
      return match;
    }
    const bool is_parameter = part.starts_with('{');
    if (at == segments.size() || (is_parameter ? segments[at].empty() : segments[at] != part)) return {};
    if (is_parameter) match.parameters[part.substr(1, part.size() - 2)] = segments[at];
    match.looseness += is_parameter ? 'b' : 'a';
  }
  return pattern.size() == segments.size() ? std::optional(match) : std::nullopt;
}

/// Also gathers the methods that the path has.
std::optional<Match> find_route(const std::string& method, std::string_view path, std::set<std::string>& methods) {
  static const std::vector<Names> patterns = [] {
    std::vector<Names> all;
    for (const Route& route : all_routes()) all.push_back(split(route.path, '/'));
    return all;
  }();
  if (path.ends_with('/')) path.remove_suffix(1);
  Names segments = path.empty() ? Names{""} : split(path, '/');
  for (std::string& segment : segments) segment = percent_decode(segment);
  std::optional<Match> best;
  for (size_t at = 0; at < patterns.size(); ++at) {
    std::optional<Match> match = match_path(all_routes()[at], patterns[at], segments);
    if (!match) continue;
    methods.insert(match->route->method);
    if (match->route->method == method && (!best || match->looseness < best->looseness)) best = std::move(match);
  }
  return best;
}

Json read_body(const Exchange& in) {
  const std::string& bytes = in.request.body;
  if (in.route.body.empty()) return Json::object();
  if (in.route.role == Role::Anyone && bytes.size() > largest_anonymous_body)
    throw HttpError(413, "the body is over 16 KiB");
  std::string_view text = bytes;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  text = trim(text);
  if (!text.starts_with('{') && in.request.header("content-type").starts_with("application/x-www-form-urlencoded") &&
      in.route.path == "/auth/token") {
    return read_query(in.route.body, text);
  }
  long members = 0;
  for (size_t at = 1; at < text.size(); ++at) members += text[at] == ':' && text[at - 1] == '"' ? 1 : 0;
  if (members > most_body_members) throw HttpError(413, "the body has over 50,000 members");
  Result<Json> parsed = parse_user_json(text.empty() ? "{}" : text);
  if (!parsed) throw invalid({"body"}, "The body is " + parsed.error().cause, "json_invalid");
  return read_object(in.route.body, std::move(parsed).value());
}

Response error_response(int status, Json detail) {
  Response response = json_response(Json::object({{"detail", std::move(detail)}}), status);
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (status == 429) response.headers.emplace_back("Retry-After", "60");
  return response;
}

Response run_handler(Exchange& in, std::string_view query) {
  try {
    for (const auto& [name, value] : in.parameters) {
      if (!is_utf8_text(value)) throw invalid({"path", name}, "It must be UTF-8 text with no NUL", "string_unicode");
    }
    // A page's query is the UI's to read.
    in.query = read_query(in.route.query, in.route.path.starts_with("/{") ? "" : query);
    in.body = read_body(in);
    return in.route.handler(in);
  } catch (const HttpError& error) {
    return error_response(error.status, error.detail);
  } catch (const StoreFailure&) {
    throw;
  } catch (const Refused& refusal) {
    return error_response(status_of_refusal(refusal.code), in_one_line(refusal.diagnostic()));
  } catch (const Failure& failure) {
    return error_response(400, in_one_line(failure.diagnostic()));
  }
}

Response dispatch(const Request& request, ThreadContext& context, const std::string& base_path) {
  const std::string_view target = request.target;
  std::string_view path = target.substr(0, target.find('?'));
  const std::string_view query = target.substr(std::min(path.size() + 1, target.size()));
  if (!path.starts_with('/')) throw HttpError(400, "the target must be a path");
  // A proxy may or may not take the base path off.
  if (path == base_path || path.starts_with(base_path + '/')) path.remove_prefix(base_path.size());
  std::set<std::string> methods;
  std::optional<Match> match = find_route(request.method, path, methods);
  if (methods.empty()) throw HttpError(404, "Not Found");
  if (!match) {
    Response response = error_response(405, "Method Not Allowed");
    response.headers.emplace_back("Allow", fmt::format("{}", fmt::join(methods, ", ")));
    return response;
  }

  Exchange in{request, *match->route, context, std::move(match->parameters)};
  admit(in);
  if (in.route.role == Role::Anyone) return run_handler(in, query);
  std::optional<Snapshot> snapshot;
  if (request.method == "GET") snapshot.emplace(in.store());
  Response response = run_handler(in, query);
  try {
    audit(in, response);
  } catch (const StoreFailure& failure) {
    log_event("ERROR", fmt::format("{} by {} is done, but is not in the event log: {}", in.route.name, in.user.username,
                                   failure.what()));
  }
  if (response.json) context.mask_reply(*response.json);
  return response;
}

Response answer_request(const Request& request, ThreadContext& context, const std::string& base_path) {
  std::optional<ReadingPlace> place;
  if (request.method == "GET") place.emplace();
  Response response;
  try {
    response = dispatch(request, context, base_path);
  } catch (const HttpError& error) {
    response = error_response(error.status, error.detail);
  } catch (const StoreFailure& failure) {
    response = error_response(503, failure.diagnostic().cause);
  } catch (const std::exception& error) {
    const std::string id = random_id();
    log_event("ERROR", fmt::format("Request {} failed: {}: {}", id, to_text(request.method + ' ' + request.target),
                                   error.what()));
    response = error_response(500, fmt::format("a fault in etesian; its log has more, under {}", id));
  }
  if (response.json) response.body = reply_text(*std::exchange(response.json, std::nullopt));
  return response;
}

}  // namespace

Server::Server(const Settings& settings) {
  const std::string base_path = base_path_of(settings);
  const Path password_file = settings.home() / (is_shared_with_airflow(settings) ? "etesian_admin_password.txt"
                                                                                 : "standalone_admin_password.txt");
  Store store = open_store(settings, Sees::AllRuns);
  create_directories(settings.home());
  create_first_admin(store, password_file);
  http_.emplace(settings, [base_path](const Request& request, ThreadContext& context) {
    return answer_request(request, context, base_path);
  });
  log_event("INFO", fmt::format("The web UI and the REST API are at {}{}/", http_->origin(), base_path));
  if (exists(password_file) && find_account(store, "admin")) {
    log_event("INFO", fmt::format("Sign in as admin; the first password is in {}", password_file.string()));
  }
}

}  // namespace etesian::api
