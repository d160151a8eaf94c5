#pragma once

#include <utility>
#include <variant>

#include "base/diagnostic.hpp"

namespace etesian {

/// A value, or why there is none. Reading the value of an error throws it as a Failure.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : content_(std::move(value)) {}
  Result(Diagnostic error) : content_(std::move(error)) {}

  explicit operator bool() const { return content_.index() == 0; }
  [[nodiscard]] const Diagnostic& error() const { return std::get<Diagnostic>(content_); }

  [[nodiscard]] const T& value() const& {
    if (!*this) throw Failure(error());
    return std::get<T>(content_);
  }
  [[nodiscard]] T value() && {
    if (!*this) throw Failure(error());
    return std::get<T>(std::move(content_));
  }
  const T& operator*() const& { return value(); }
  const T* operator->() const { return &value(); }

 private:
  std::variant<T, Diagnostic> content_;
};

}  // namespace etesian
