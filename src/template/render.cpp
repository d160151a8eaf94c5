#include "template/render.hpp"

#include <algorithm>

#include "template/containers.hpp"
#include "template/dates.hpp"
#include "template/filters.hpp"
#include "template/lexer.hpp"
#include "template/operators.hpp"
#include "template/printing.hpp"
#include "template/scope.hpp"
#include "template/strings.hpp"

namespace etesian::templates {
namespace {

/// The most that the values of one template's expressions may weigh together. It bounds time as well as memory.
constexpr size_t max_evaluated_weight = 8 * max_text_size;

bool is_constant(const Expression& expression) {
  return expression.form != Form::Name && std::ranges::all_of(expression.operands, is_constant);
}

class Evaluator {
 public:
  Evaluator(const Context& context, Lookups& lookups) : scope_(context, lookups) {}

  Value evaluate(const Expression& expression) {
    Value value = value_of(expression);
    weight_ += value.weight();
    decline_unless(weight_ <= max_evaluated_weight);
    return value;
  }

 private:
  Value value_of(const Expression& expression) {
    const auto operand = [&](size_t index) { return evaluate(expression.operands[index]); };
    const std::string& name = expression.name;
    switch (expression.form) {
      case Form::Literal:
        return std::visit([](const auto& literal) { return Value(literal); }, expression.literal);
      case Form::Name:
        return scope_.variable(name);
      case Form::List:
        return all_operands(expression);
      case Form::Tuple:
        return {all_operands(expression), Sequence::Kind::Tuple};
      case Form::Dict:
        return dict(expression);
      case Form::Attribute:
        return attribute(operand(0), name);
      case Form::Item:
        return item(operand(0), operand(1));
      case Form::Slice:
        return slice_of(operand(0), operand(1), operand(2), operand(3));
      case Form::Call:
        return method_call(expression);
      case Form::Filter:
        return filter_named(name)(operand(0), arguments_of(expression));
      case Form::Test:
        return test_named(name)(operand(0), arguments_of(expression));
      case Form::Unary:
        return apply_unary(name, operand(0));
      case Form::Arithmetic:
        return apply_arithmetic(name, operand(0), operand(1));
      case Form::Logical:
        return logical(expression);
      case Form::Concat:
        return concatenation(expression);
      case Form::Comparison:
        return comparison(expression);
      case Form::Conditional:
        return conditional(expression);
    }
    decline();
  }

  /// Even a branch that is not taken can fail: Jinja2 looks up filters and works out constants as it compiles.
  void pass_over(const Expression& expression) {
    if (is_constant(expression)) {
      decline_unless(!evaluate(expression).is<Undefined>());
      return;
    }
    decline_unless(expression.form != Form::Dict);
    if (expression.form == Form::Filter) filter_named(expression.name);
    if (expression.form == Form::Test) test_named(expression.name);
    for (const Expression& operand : expression.operands) pass_over(operand);
  }

  std::vector<Value> all_operands(const Expression& expression) {
    std::vector<Value> values;
    values.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands) values.push_back(evaluate(operand));
    return values;
  }

  Arguments arguments_of(const Expression& call) {
    Arguments arguments;
    size_t next = 1;
    while (next + call.labels.size() < call.operands.size()) {
      arguments.positional.push_back(evaluate(call.operands[next++]));
    }
    for (const std::string& label : call.labels) set_member(arguments.keywords, label, evaluate(call.operands[next++]));
    return arguments;
  }

  Value dict(const Expression& expression) {
    const std::vector<Value> parts = all_operands(expression);
    Members members;
    for (size_t i = 0; i < parts.size(); i += 2) set_member(members, parts[i].as<std::string>(), parts[i + 1]);
    return members;
  }

  Value attribute(const Value& owner, const std::string& name) {
    if (Scope::owns(owner)) return scope_.attribute(owner, name);
    return is_temporal(owner) ? temporal_attribute(owner, name) : data_attribute(owner, name);
  }

  Value item(const Value& owner, const Value& key) {
    return Scope::owns(owner) ? scope_.attribute(owner, key.as<std::string>()) : data_item(owner, key);
  }

  Value method_call(const Expression& call) {
    const Expression& method = call.operands.front();
    decline_unless(method.form == Form::Attribute);
    const Value owner = evaluate(method.operands.front());
    const Arguments arguments = arguments_of(call);
    if (const auto* object = owner.get_if<Object>()) return scope_.call(*object, method.name, arguments);
    if (const auto* members = owner.get_if<Dict>()) return call_dict_method(*members, method.name, arguments);
    if (is_temporal(owner)) return call_temporal_method(owner, method.name, arguments);
    return call_string_method(owner.as<std::string>(), method.name, arguments);
  }

  Value logical(const Expression& expression) {
    Value left = evaluate(expression.operands[0]);
    if (is_true(left) == (expression.name == "and")) return evaluate(expression.operands[1]);
    pass_over(expression.operands[1]);
    return left;
  }

  Value concatenation(const Expression& expression) {
    std::string text;
    for (const Expression& operand : expression.operands) text += printed(evaluate(operand));
    return text;
  }

  Value comparison(const Expression& chain) {
    // Python would stop at the first link that fails. Going on can only decline.
    const std::vector<Value> values = all_operands(chain);
    bool holds = true;
    for (size_t i = 0; i < chain.labels.size(); ++i) {
      holds = apply_comparison(chain.labels[i], values[i], values[i + 1]) && holds;
    }
    return holds;
  }

  Value conditional(const Expression& expression) {
    const std::vector<Expression>& operands = expression.operands;
    const bool has_else = operands.size() == 3;
    if (is_true(evaluate(operands[1]))) {
      if (has_else) pass_over(operands[2]);
      return evaluate(operands[0]);
    }
    pass_over(operands[0]);
    return has_else ? evaluate(operands[2]) : Undefined{.prints_as_nothing = true};
  }

  Scope scope_;
  size_t weight_ = 0;
};

}  // namespace

std::optional<std::string> render(std::string_view source, const Context& context, Lookups& lookups) {
  if (find_tag(source) == source.size()) return with_jinja_line_ends(source);
  if (source.size() > max_text_size) return std::nullopt;
  const Result<Template> pieces = parse(source);
  if (!pieces) return std::nullopt;
  try {
    Evaluator evaluator(context, lookups);
    std::string output;
    for (const auto& piece : *pieces) {
      const auto* text = std::get_if<std::string>(&piece);
      output += text != nullptr ? *text : printed(evaluator.evaluate(std::get<Expression>(piece)));
      decline_unless(output.size() <= max_text_size);
    }
    return output;
  } catch (const Declined&) {
    return std::nullopt;
  }
}

}  // namespace etesian::templates
