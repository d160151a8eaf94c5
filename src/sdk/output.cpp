// Outputs as templates. session.cpp reads them as values.
#include "sdk/model.hpp"

namespace etesian::inline v1 {
namespace detail {
namespace {

/// JSON is also Jinja, but for null.
std::string jinja_literal(const Json& json) {
  if (json.is_null()) return "none";
  if (!json.is_structured()) return Access::wrap(json).json();
  Names parts;
  for (const auto& part : json.items()) {
    parts.push_back((json.is_object() ? jinja_literal(part.key()) + ": " : "") + jinja_literal(part.value()));
  }
  return json.is_object() ? "{" + joined(parts) + "}" : "[" + joined(parts) + "]";
}

/// A line that holds JSON prints as it is, and need be parsed only to reach into it.
std::string parsed_expression(const Source& source) {
  const bool is_one_line = source.root().is_line && (source.kind == Source::Kind::Item || !source.whole) &&
                           source.root().is_mapped == (source.kind == Source::Kind::Item);
  return is_one_line ? "macros.json.loads(" + source.expression() + ")" : source.expression();
}

}  // namespace

std::string joined(const Names& names) {
  std::string text;
  for (const std::string& name : names) text += (&name == names.data() ? "" : ", ") + name;
  return text;
}

Names Source::path() const {
  if (!whole) return {};
  Names names = whole->path();
  const auto is_in_item = [](const Source* part) {
    while (part != nullptr && part->kind != Kind::Item) part = part->whole.get();
    return part != nullptr;
  };
  if (!is_in_item(this)) names.push_back(member);
  return names;
}

std::string Source::expression() const {
  switch (kind) {
    case Kind::Result:
      return "ti.xcom_pull(task_ids=" + in_quotes(anchor.id) + ")";
    case Kind::Param:
      return "params[" + in_quotes(anchor.id) + "]";
    case Kind::Literal:
      return jinja_literal(Access::json(literal));
    case Kind::Member:
      return parsed_expression(*whole) + "[" + in_quotes(member) + "]";
    case Kind::Item:
      break;
  }
  std::string index = "ti.map_index";
  if (lists.size() == 2) index += (position == 0 ? " // (" : " % (") + lists[1]->expression() + " | length)";
  return whole->expression() + "[" + index + "]";
}

SourcePtr member_source(const AnyOutput& whole, const char* name, const Type& type) {
  return std::make_shared<const Source>(
      Source{.kind = Source::Kind::Member, .type = type, .whole = whole.source(), .member = name});
}

SourcePtr literal_source(const Value& value, const Type& type) {
  return std::make_shared<const Source>(Source{.kind = Source::Kind::Literal, .type = type, .literal = value});
}

SourcePtr item_source(const Sources& lists, size_t position, const Type& type) {
  return std::make_shared<const Source>(
      Source{.kind = Source::Kind::Item, .type = type, .whole = lists[position], .lists = lists, .position = position});
}

Text Access::text(std::string source, const SourcePtr& input) {
  Text text(std::move(source));
  text.inputs_.push_back(input);
  return text;
}

}  // namespace detail

Text::Text() = default;
Text::Text(const char* source) : source_(source) {}
Text::Text(std::string source) : source_(std::move(source)) {}
Text::Text(const Text&) = default;
Text& Text::operator=(const Text&) = default;
Text::~Text() = default;

Text operator+(const Text& left, const Text& right) {
  Text both = left;
  // Jinja would read "${" and "{{ name }}" together as the start of a dict.
  if (both.source_.ends_with('{') && !right.inputs_.empty() && right.source_.starts_with("{{")) {
    both.source_.replace(both.source_.size() - 1, 1, "{{ '{' }}");
  }
  both.source_ += right.source_;
  both.inputs_.insert(both.inputs_.end(), right.inputs_.begin(), right.inputs_.end());
  return both;
}

AnyOutput::AnyOutput(detail::SourcePtr source) : source_(std::move(source)) {
  if (source_->root().kind == detail::Source::Kind::Result) anchors_.push_back(source_->root().anchor);
}
AnyOutput::AnyOutput(const AnyOutput&) = default;
AnyOutput& AnyOutput::operator=(const AnyOutput&) = default;
AnyOutput::~AnyOutput() = default;

std::string AnyOutput::task_id() const { return anchors_.empty() ? "" : anchors_.front().id; }

Text AnyOutput::text(bool as_json) const {
  std::string expression = source_->expression();
  if (as_json && source_->is_line && source_->is_mapped) {
    expression = "'[' ~ (" + expression + " | join(', ')) ~ ']'";
  } else if (as_json && detail::parsed_expression(*source_) == expression) {
    expression += " | tojson";
  }
  return detail::Access::text("{{ " + expression + " }}", source_);
}

}  // namespace etesian::inline v1
