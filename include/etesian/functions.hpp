// C++ functions as tasks. A function may take `Context&` first. Each further parameter is given an Output of exactly
// its type, or a plain value. A std::optional<T> parameter also takes an Output<T>, and is empty if that is missing.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "etesian/tasks.hpp"

namespace etesian::inline v1 {
namespace detail {

enum class Role { Plain, Branch, ShortCircuit, Sensor };

/// Gives nothing for a sensor that must poke again.
using Body = std::function<std::optional<Value>(Context&)>;

AnyTask function_task(const Id& id, Role role, const Type& result, const Sources& inputs, Body body,
                      const SensorOptions& sensor);

template <class T>
constexpr bool is_output = false;
template <class T>
constexpr bool is_output<Output<T>> = true;

template <class T>
struct Unwrapped : std::type_identity<T> {};
template <class T>
struct Unwrapped<std::optional<T>> : std::type_identity<T> {};

template <class Parameter, class Argument>
constexpr bool check_argument() {
  if constexpr (is_output<Argument>) {
    using Given = typename Argument::Type;
    if constexpr (std::is_void_v<Given>) {
      static_assert(!std::is_void_v<Given>, "etesian: this task returns nothing; to run a task after it, use >>");
      return false;
    } else {
      constexpr bool fits = std::is_same_v<Parameter, Given> || std::is_same_v<Parameter, std::optional<Given>>;
      static_assert(fits, "etesian: the type of this Output is not the type of the function's parameter");
      return fits;
    }
  } else if constexpr (std::is_base_of_v<AnyTask, Argument>) {
    static_assert(sizeof(Argument) == 0, "etesian: a task is no argument; pass the Output that dag.add(...) returns");
    return false;
  } else {
    using To = typename Unwrapped<Parameter>::type;
    using From = typename Unwrapped<Argument>::type;
    constexpr bool loses =
        (std::is_integral_v<To> && std::is_floating_point_v<From>) ||
        (std::is_same_v<To, bool> && !std::is_same_v<From, bool> && !std::is_same_v<From, std::nullopt_t>);
    constexpr bool fits = std::is_convertible_v<Argument, Parameter> && !loses;
    static_assert(fits, "etesian: the type of this argument is not the type of the function's parameter");
    return fits;
  }
}

template <class To, class From>
void check_range(const From& argument, const Id& id) {
  if constexpr (is_optional<From>) {
    if (argument) check_range<To>(*argument, id);
  } else if constexpr (std::is_integral_v<To> && std::is_integral_v<From> && !std::is_same_v<To, From>) {
    // The plus makes an int of a character or a bool.
    if (std::cmp_equal(+argument, +static_cast<To>(argument))) return;
    throw BuildError(
        id.where,
        "task '" + id.name + "' is given " + std::to_string(argument) + ", which the type of its parameter cannot hold",
        "give the parameter a wider type");
  }
}

/// What a task keeps of an argument until it runs.
template <class Parameter, class Argument>
auto hold(Argument argument, const Id& id, Sources& inputs) {
  if constexpr (is_output<Argument>) {
    inputs.push_back(argument.source());
    return argument;
  } else if constexpr (std::is_class_v<typename Unwrapped<Parameter>::type> &&
                       std::is_trivially_destructible_v<Parameter> && std::is_class_v<Argument>) {
    // The parameter may be a view of it, as a std::string_view or a std::span is.
    return argument;
  } else {
    check_range<typename Unwrapped<Parameter>::type>(argument, id);
    return static_cast<Parameter>(std::move(argument));
  }
}

template <class Parameter, class Held>
Parameter resolve(const Held& held, const Context& context) {
  if constexpr (!is_output<Held>) {
    return held;
  } else if constexpr (std::is_same_v<Parameter, typename Held::Type>) {
    return held.value(context);
  } else {
    return held.find(context);
  }
}

/// What a task of this role gives to those after it, if its function returns an R.
template <Role role, class R>
constexpr auto result_for() {
  if constexpr (role == Role::Plain) {
    return std::type_identity<R>{};
  } else if constexpr (role == Role::Sensor && is_optional<R>) {
    return std::type_identity<typename R::value_type>{};
  } else {
    static_assert(role != Role::Sensor || std::is_same_v<R, bool>,
                  "etesian: a sensor's function must return bool, or a std::optional of its result");
    static_assert(role != Role::ShortCircuit || std::is_same_v<R, bool>,
                  "etesian: a short circuit's function must return bool");
    static_assert(role != Role::Branch || std::is_same_v<R, std::string> || std::is_same_v<R, std::vector<std::string>>,
                  "etesian: a branch's function must return a task's id, or a std::vector<std::string> of them");
    return std::type_identity<void>{};
  }
}

template <Role role, class Call>
std::optional<Value> call_as(Call call) {
  using R = decltype(call());
  if constexpr (std::is_void_v<R>) {
    call();
    return Value();
  } else if constexpr (role != Role::Sensor) {
    return Value::of(call());
  } else {
    const R answer = call();
    if (!answer) return std::nullopt;
    return std::is_same_v<R, bool> ? Value() : Value::of(answer);
  }
}

template <class R, bool takes_context, class... Parameters>
struct Binder {
  template <Role role, class Function, class... Arguments>
  static auto bind(const Id& id, const SensorOptions& sensor, Function function, Arguments... arguments) {
    using Result = typename decltype(result_for<role, R>())::type;
    constexpr bool counts_agree = sizeof...(Parameters) == sizeof...(Arguments);
    static_assert(counts_agree, "etesian: give the task one argument for each of its function's parameters");
    Sources inputs;
    Body body;
    if constexpr (counts_agree) {
      if constexpr ((check_argument<Parameters, Arguments>() && ...)) {
        body = close_over<role>(std::move(function), hold<Parameters>(std::move(arguments), id, inputs)...);
      }
    }
    return Task<Result>(function_task(id, role, type_of<Result>(), inputs, std::move(body), sensor));
  }

  template <Role role, class Function, class... Held>
  static Body close_over(Function function, Held... held) {
    return [=](Context& context) mutable {
      return call_as<role>([&]() -> R {
        if constexpr (takes_context) {
          return function(context, resolve<Parameters>(held, context)...);
        } else {
          return function(resolve<Parameters>(held, context)...);
        }
      });
    };
  }
};

template <class R, class... Parameters>
struct SplitContext : Binder<R, false, Parameters...> {};
template <class R, class... Parameters>
struct SplitContext<R, Context, Parameters...> : Binder<R, true, Parameters...> {};

template <class Function>
struct Signature;
template <class R, class... Parameters>
struct Signature<std::function<R(Parameters...)>>
    : SplitContext<std::conditional_t<std::is_same_v<R, const char*>, std::string, std::remove_cvref_t<R>>,
                   std::remove_cvref_t<Parameters>...> {};

template <Role role, class Function, class... Arguments>
auto bind(const Id& id, const SensorOptions& sensor, Function function, Arguments... arguments) {
  if constexpr (requires { std::function(function); }) {
    return Signature<decltype(std::function(function))>::template bind<role>(id, sensor, std::move(function),
                                                                             std::move(arguments)...);
  } else {
    static_assert(sizeof(Function) == 0, "etesian: a task needs a function, or a lambda with no `auto` parameter");
    return empty_task(id);
  }
}

}  // namespace detail

/// Runs a function in a process of its own. What it returns is the task's Output.
///
///   Stats count(Context& context, const std::string& path, int limit);
///   Output<Stats> stats = dag.add(task("count", count, path, 1000));
template <class Function, class... Arguments>
auto task(const Id& id, Function function, Arguments... arguments) {
  return detail::bind<detail::Role::Plain>(id, {}, std::move(function), std::move(arguments)...);
}

/// Follows the task or group whose full id the function returns, or several, and skips its other children.
///
///   dag.add(branch("size", [](int rows) { return rows > 1000 ? "bulk" : "insert"; }, rows)) >> together(bulk, insert);
template <class Function, class... Arguments>
Task<void> branch(const Id& id, Function function, Arguments... arguments) {
  return detail::bind<detail::Role::Branch>(id, {}, std::move(function), std::move(arguments)...);
}

/// If the function returns false, skips every task below it, whatever their trigger rules.
///
///   dag.add(short_circuit("any_rows", [](int rows) { return rows > 0; }, rows)) >> load;
template <class Function, class... Arguments>
Task<void> short_circuit(const Id& id, Function function, Arguments... arguments) {
  return detail::bind<detail::Role::ShortCircuit>(id, {}, std::move(function), std::move(arguments)...);
}

/// Calls the function until it returns true, or a std::optional with a value, which is then the task's Output.
///
///   sensor("ready", {.poke_interval = 10s}, [](Context& context) { return context.find_variable("batch"); })
template <class Function, class... Arguments>
auto sensor(const Id& id, const SensorOptions& options, Function function, Arguments... arguments) {
  return detail::bind<detail::Role::Sensor>(id, options, std::move(function), std::move(arguments)...);
}

}  // namespace etesian::inline v1
