#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "template/lexer.hpp"

namespace etesian::templates {
namespace {

// Jinja2 runs out of Python's stack at about twice this, so whatever is read here it can read too.
constexpr int max_expression_height = 32;

using Spellings = std::initializer_list<std::string_view>;

/// Recursive descent, from the loosest operator to the tightest.
class Parser {
 public:
  explicit Parser(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  Template run() {
    Template pieces;
    while (peek().kind != Token::Kind::End) {
      if (peek().kind == Token::Kind::Text) {
        pieces.emplace_back(advance().text);
      } else {
        expect("{{");
        pieces.emplace_back(expression_or_tuple("}}"));
      }
    }
    return pieces;
  }

 private:
  using Rule = Expression (Parser::*)();

  [[nodiscard]] const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }

  const Token& advance() {
    const Token& token = peek();
    ++next_;
    return token;
  }

  [[nodiscard]] bool at(Spellings spellings, size_t ahead = 0) const {
    const Token& token = peek(ahead);
    return (token.kind == Token::Kind::Symbol || token.kind == Token::Kind::Word) &&
           std::ranges::find(spellings, token.text) != spellings.end();
  }

  bool accept(std::string_view spelling) {
    if (!at({spelling})) return false;
    ++next_;
    return true;
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    fail_at_line(peek().line, fmt::format("expected {}, found '{}'", wanted, peek().text));
  }

  void expect(std::string_view spelling) {
    if (!accept(spelling)) unexpected(fmt::format("'{}'", spelling));
  }

  std::string word() {
    if (peek().kind != Token::Kind::Word) unexpected("a name");
    return advance().text;
  }

  static void check_height(int height, int line) {
    if (height > max_expression_height) fail_at_line(line, "the expression is nested too deeply");
  }

  Expression nested(Rule rule) {
    check_height(++nesting_, peek().line);
    Expression result = (this->*rule)();
    --nesting_;
    return result;
  }

  static void adopt(Expression& parent, Expression child) {
    parent.height = std::max(parent.height, child.height + 1);
    check_height(parent.height, parent.line);
    parent.operands.push_back(std::move(child));
  }

  static Expression above(Expression first, Form form, std::string name = {}) {
    Expression parent{.form = form, .line = first.line, .name = std::move(name)};
    adopt(parent, std::move(first));
    return parent;
  }

  /// Items with commas between them, and perhaps one after, up to and including `close`.
  template <class ReadItem>
  void items_until(std::string_view close, ReadItem read_item) {
    while (!accept(close)) {
      read_item();
      if (!at({close})) expect(",");
    }
  }

  Expression expression_or_tuple(std::string_view close) {
    Expression first = expression();
    if (accept(close)) return first;
    if (!accept(",")) unexpected(fmt::format("'{}'", close));
    Expression tuple = above(std::move(first), Form::Tuple);
    items_until(close, [&] { adopt(tuple, expression()); });
    return tuple;
  }

  Expression expression() { return nested(&Parser::conditional); }

  Expression conditional() {
    Expression result = disjunction();
    while (accept("if")) {
      result = above(std::move(result), Form::Conditional);
      adopt(result, disjunction());
      if (accept("else")) adopt(result, expression());
    }
    return result;
  }

  Expression left_to_right(Form form, Spellings operators, Rule operand) {
    Expression result = (this->*operand)();
    while (at(operators)) {
      result = above(std::move(result), form, advance().text);
      adopt(result, (this->*operand)());
    }
    return result;
  }

  Expression disjunction() { return left_to_right(Form::Logical, {"or"}, &Parser::conjunction); }
  Expression conjunction() { return left_to_right(Form::Logical, {"and"}, &Parser::negation); }
  Expression negation() { return accept("not") ? above(nested(&Parser::negation), Form::Unary, "not") : comparison(); }

  [[nodiscard]] bool at_comparison() const {
    return at({"==", "!=", "<", "<=", ">", ">=", "in"}) || (at({"not"}) && at({"in"}, 1));
  }

  Expression comparison() {
    Expression first = sum();
    if (!at_comparison()) return first;
    Expression chain = above(std::move(first), Form::Comparison);
    while (at_comparison()) {
      const bool negated = accept("not");
      chain.labels.push_back((negated ? "not " : "") + advance().text);
      adopt(chain, sum());
    }
    return chain;
  }

  Expression sum() { return left_to_right(Form::Arithmetic, {"+", "-"}, &Parser::concatenation); }

  Expression concatenation() {
    Expression first = product();
    if (!at({"~"})) return first;
    Expression chain = above(std::move(first), Form::Concat);
    while (accept("~")) adopt(chain, product());
    return chain;
  }

  Expression product() { return left_to_right(Form::Arithmetic, {"*", "/", "//", "%"}, &Parser::power); }
  // Unlike Python's, Jinja2's `**` groups from the left and binds more loosely than a sign.
  Expression power() { return left_to_right(Form::Arithmetic, {"**"}, &Parser::filtered); }

  Expression filtered() {
    Expression result = signed_operand();
    while (at({"|", "is"})) {
      if (advance().text == "is") {
        result = test_of(std::move(result));
      } else {
        result = above(std::move(result), Form::Filter, word());
        if (accept("(")) arguments(result);
      }
    }
    return result;
  }

  Expression test_of(Expression subject) {
    const bool negated = accept("not");
    Expression test = above(std::move(subject), Form::Test, word());
    // One argument needs no parentheses, and Jinja2 takes even `if` and `in` for one.
    if (accept("(")) {
      arguments(test);
    } else if (at({"[", "{"}) || (peek().kind != Token::Kind::Symbol && !at({"else", "or", "and"}))) {
      if (at({"is"})) unexpected("an operator");
      adopt(test, nested(&Parser::postfixed));
    }
    return negated ? above(std::move(test), Form::Unary, "not") : std::move(test);
  }

  Expression signed_operand() {
    if (!at({"-", "+"})) return postfixed();
    std::string sign = advance().text;
    return above(nested(&Parser::signed_operand), Form::Unary, std::move(sign));
  }

  Expression postfixed() {
    Expression result = primary();
    while (true) {
      if (accept("(")) {
        result = above(std::move(result), Form::Call);
        arguments(result);
      } else if (accept("[")) {
        result = subscript_of(std::move(result));
      } else if (!accept(".")) {
        return result;
      } else if (peek().kind == Token::Kind::Number && parse_integer(peek().text)) {
        result = above(std::move(result), Form::Item);
        adopt(result, number());
      } else {
        result = above(std::move(result), Form::Attribute, word());
      }
    }
  }

  Expression subscript_of(Expression container) {
    const auto bound = [&] { return at({":", "]"}) ? Expression{.line = peek().line} : expression(); };
    Expression result = above(std::move(container), Form::Item);
    adopt(result, at({":"}) ? bound() : expression());
    if (accept(":")) {
      result.form = Form::Slice;
      adopt(result, bound());
      if (!at({"]"})) expect(":");
      adopt(result, bound());
    }
    expect("]");
    return result;
  }

  void arguments(Expression& call) {
    items_until(")", [&] {
      if (at({"="}, 1)) {
        const bool repeated = std::ranges::find(call.labels, peek().text) != call.labels.end();
        if (repeated || peek().text.starts_with('_')) unexpected("a new keyword");
        call.labels.push_back(word());
        advance();
      } else if (!call.labels.empty()) {
        unexpected("a keyword argument");
      }
      adopt(call, expression());
    });
  }

  Expression number() {
    const Token& token = advance();
    if (const auto integer = parse_integer(token.text)) return {.line = token.line, .literal = std::int64_t{*integer}};
    double real = 0;
    const auto read = std::from_chars(token.text.data(), token.text.data() + token.text.size(), real);
    if (read.ec != std::errc() || token.text.find_first_of(".eE") == std::string::npos) {
      fail_at_line(token.line, "the number is out of range");
    }
    return {.line = token.line, .literal = real};
  }

  Expression primary() {
    if (peek().kind == Token::Kind::Number) return number();
    Expression result{.line = peek().line};
    if (peek().kind == Token::Kind::String) {
      std::string joined;
      while (peek().kind == Token::Kind::String) joined += advance().text;
      result.literal = std::move(joined);
    } else if (at({"true", "True", "false", "False"})) {
      result.literal = lower(advance().text) == "true";
    } else if (at({"none", "None"})) {
      advance();
    } else if (accept("(")) {
      if (!accept(")")) return expression_or_tuple(")");
      result.form = Form::Tuple;
    } else if (accept("[")) {
      result.form = Form::List;
      items_until("]", [&] { adopt(result, expression()); });
    } else if (accept("{")) {
      result.form = Form::Dict;
      items_until("}", [&] {
        adopt(result, expression());
        expect(":");
        adopt(result, expression());
      });
    } else {
      result.form = Form::Name;
      result.name = word();
    }
    return result;
  }

  std::vector<Token> tokens_;
  size_t next_ = 0;
  int nesting_ = 0;
};

}  // namespace

Result<Template> parse(std::string_view source) {
  try {
    return Parser(tokenize(source)).run();
  } catch (const Failure& failure) {
    return failure.diagnostic();
  }
}

}  // namespace etesian::templates
