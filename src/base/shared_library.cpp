#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/diagnostic.hpp"

namespace etesian {

void* shared_symbol(const char* library, const char* package, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY);
  void* symbol = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (symbol == nullptr)
    throw Failure(fmt::format("cannot load {}", library), fmt::format("install the package {}", package));
  return symbol;
}

}  // namespace etesian
