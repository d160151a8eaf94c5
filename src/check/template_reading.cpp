#include <set>

#include "check/facts.hpp"
#include "template/syntax.hpp"

namespace etesian::check {
namespace {

using templates::Expression;
using templates::Form;

const std::string* text_in(const Expression* expression) {
  if (expression == nullptr || expression->form != Form::Literal) return nullptr;
  return std::get_if<std::string>(&expression->literal);
}

/// The argument of a call that has this keyword or, counted from 0, this position.
const Expression* argument_of(const Expression& call, std::string_view keyword, size_t position = 99) {
  const size_t first_keyword = call.operands.size() - call.labels.size();
  const auto label = std::ranges::find(call.labels, keyword);
  if (label != call.labels.end()) return &call.operands[first_keyword + (label - call.labels.begin())];
  return position + 1 < first_keyword ? &call.operands[position + 1] : nullptr;
}

bool is_pull(const Expression& call) {
  if (call.form != Form::Call) return false;
  const Expression& method = call.operands.front();
  if (method.form != Form::Attribute || method.name != "xcom_pull") return false;
  const Expression& owner = method.operands.front();
  return owner.form == Form::Name && (owner.name == "ti" || owner.name == "task_instance");
}

class TemplateReader {
 public:
  TemplateReader(TemplateUse& use, const std::string& dag_id) : use_(use), dag_id_(dag_id) {}

  /// `field` is the member that is read of this expression's value.
  void visit(const Expression& expression, bool unsure, const std::string* field = nullptr) {
    const std::vector<Expression>& operands = expression.operands;
    if (expression.form == Form::Name) (unsure ? use_.unsure_names : use_.names).push_back(expression.name);
    if (is_pull(expression)) note_pull(expression, unsure, field);
    const bool guards = (expression.form == Form::Filter && (expression.name == "default" || expression.name == "d")) ||
                        (expression.form == Form::Test && expression.name.ends_with("defined"));
    if (guards && operands.front().form == Form::Name) guarded_.insert(operands.front().name);
    for (size_t at = 0; at < operands.size(); ++at) {
      const Expression& operand = operands[at];
      const bool may_be_passed_over = (guards && at == 0) || (expression.form == Form::Conditional && at != 1) ||
                                      (expression.form == Form::Logical && (at == 1 || is_pull(operand)));
      if (expression.form == Form::Call && at == 0 && operand.form == Form::Attribute) {
        // A method's name is no key.
        visit(operand.operands.front(), unsure);
      } else {
        visit(operand, unsure || may_be_passed_over, at == 0 ? field_read_by(expression) : nullptr);
      }
    }
  }

  void drop_guarded_names() {
    for (Names* names : {&use_.names, &use_.unsure_names}) {
      std::erase_if(*names, [&](const std::string& name) { return guarded_.contains(name); });
    }
  }

 private:
  static const std::string* field_read_by(const Expression& expression) {
    if (expression.form == Form::Attribute) return &expression.name;
    return expression.form == Form::Item ? text_in(&expression.operands[1]) : nullptr;
  }

  void note_pull(const Expression& call, bool unsure, const std::string* field) {
    const Expression* tasks = argument_of(call, "task_ids", 0);
    const Expression* dag = argument_of(call, "dag_id", 1);
    const Expression* key = argument_of(call, "key", 2);
    if (tasks == nullptr || (dag != nullptr && (text_in(dag) == nullptr || *text_in(dag) != dag_id_))) return;
    Pull pull{
        .unsure = unsure || argument_of(call, "default") != nullptr,
        .any_run = argument_of(call, "include_prior_dates", 3) != nullptr || argument_of(call, "run_id") != nullptr};
    if (text_in(key) != nullptr) pull.key = *text_in(key);
    if (field != nullptr && text_in(tasks) != nullptr && (key == nullptr || text_in(key) != nullptr))
      pull.field = *field;
    const auto add = [&](const Expression& task) {
      if (const std::string* id = text_in(&task)) use_.pulls.emplace_back(pull).task_id = *id;
    };
    add(*tasks);
    // A pull from a list of tasks doesn't fail for one that is missing.
    pull.unsure = true;
    if (tasks->form == Form::List || tasks->form == Form::Tuple) std::ranges::for_each(tasks->operands, add);
  }

  TemplateUse& use_;
  const std::string& dag_id_;
  std::set<std::string> guarded_;
};

}  // namespace

void read_template(TemplateUse& use, const std::string& text, const std::string& dag_id) {
  const Result<templates::Template> parts = templates::parse(text);
  if (!parts) {
    // What this parser refuses Jinja may well accept, unless an expression is never closed.
    const size_t opened = text.rfind("{{");
    const bool is_plain = text.find("{%") == std::string::npos && text.find("{#") == std::string::npos;
    if (is_plain && opened != std::string::npos && text.find("}}", opened) == std::string::npos) {
      use.faults.push_back({.what = "'{{' is never closed"});
    }
    return;
  }
  TemplateReader reader(use, dag_id);
  for (const auto& part : *parts) {
    if (const auto* expression = std::get_if<Expression>(&part)) reader.visit(*expression, false);
  }
  reader.drop_guarded_names();
}

}  // namespace etesian::check
