#pragma once

#include "server/route.hpp"

// Who is asking, whether they may, and the record of what they changed.
namespace etesian::api {

constexpr std::string_view session_cookie = "etesian_session";

/// Sets the exchange's user, or throws a 401 or a 403.
void admit(Exchange& in);

/// The account whose password this is. Otherwise it logs the failure and throws `status`, or a 429.
[[nodiscard]] Account require_password(const Exchange& in, const std::string& username, const std::string& password,
                                       int status = 401);
void log_sign_in(const Exchange& in, const std::string& event, const std::string& username);

/// Another site's page can make a browser send the session cookie, but cannot read it, and so cannot derive this token.
[[nodiscard]] std::string csrf_token_for(const std::string& token);

/// Records a request that has changed something, without its secrets.
void audit(const Exchange& in, const Response& response);

}  // namespace etesian::api
