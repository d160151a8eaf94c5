#pragma once

#include "config/masked_text.hpp"
#include "server/route.hpp"

// Replies hide secrets, and clients send back what they were shown. Every text that a request stores passes through
// here, so that it either gets its secrets back or is refused with a 400. `field` names it in that error.
namespace etesian::api {

[[nodiscard]] std::string unmasked(std::string_view field, const std::string& given, const MaskedText& old);
/// For free text, such as a note. `old` is empty for something new.
[[nodiscard]] std::string unmasked(const Exchange& in, std::string_view field, const std::string& given,
                                   const std::string& old = {});
[[nodiscard]] std::optional<std::string> unmasked_if_given(const Exchange& in, std::string_view field,
                                                           const std::optional<std::string>& given,
                                                           const std::optional<std::string>& old = {});
/// The same for a JSON value, whose stored text is `old`.
[[nodiscard]] std::string unmasked_json(const Exchange& in, std::string_view field, const Json& given,
                                        const std::string& old = {});

/// The text of a new run's conf. A `***` copied from another run is refused, since nothing says which run that was.
[[nodiscard]] std::string conf_text(const Exchange& in, const std::string& dag_id, const Json& conf);

}  // namespace etesian::api
