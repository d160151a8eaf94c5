#include <map>

#include "base/text.hpp"
#include "server/route.hpp"
#include "server/ui_files.hpp"

// The web UI's own files. They hold no data, so they need no sign-in.
namespace etesian::api {
namespace {

std::string as_attribute(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_special = std::string_view("&\"<>").find(letter) != std::string_view::npos;
    escaped += is_special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

/// Every view is the same page, which reads its address.
Response show_page(Exchange& in) {
  constexpr std::string_view base = R"(<base href=")";
  std::string page(ui_file("index.html").value());
  page.insert(page.find(base) + base.size(), as_attribute(in.base_path()));
  return {.content_type = "text/html; charset=utf-8", .body = std::move(page)};
}

Response show_static_file(Exchange& in) {
  static const std::map<std::string, std::string> types{{".css", "text/css; charset=utf-8"},
                                                        {".js", "text/javascript; charset=utf-8"},
                                                        {".svg", "image/svg+xml"},
                                                        {".txt", "text/plain; charset=utf-8"},
                                                        {".woff2", "font/woff2"}};
  const std::string& name = in.path("name");
  const auto packed = in.request.header("accept-encoding").find("gzip") != std::string_view::npos
                          ? ui_file(name + ".gz")
                          : std::nullopt;
  const std::optional<std::string_view> bytes = packed ? packed : ui_file(name);
  const auto type = types.find(Path(name).extension().string());
  if (!bytes || type == types.end()) throw HttpError(404, "Not Found");
  const std::string tag = '"' + digest(*bytes) + '"';
  // A proxy that compresses may have made the tag weak.
  const bool is_cached = in.request.header("if-none-match").find(tag) != std::string_view::npos;
  Response response{.status = is_cached ? 304 : 200,
                    .content_type = type->second,
                    .body = is_cached ? "" : std::string(*bytes),
                    .headers = {{"Cache-Control", "no-cache"}, {"ETag", tag}, {"Vary", "Accept-Encoding"}}};
  if (packed) response.headers.emplace_back("Content-Encoding", "gzip");
  return response;
}

}  // namespace

void add_ui_routes(Routes& routes) {
  add_route(routes, "GET", "/static/{name*}", "get_static_file", Role::Anyone, "Get a file of the web UI",
            show_static_file);
  add_route(routes, "GET", "/{page*}", "get_page", Role::Anyone, "Get the web UI", show_page);
}

}  // namespace etesian::api
