# One static library for each folder of src/. A layer sees only the headers of the layers that it
# names in USES, and of theirs, so an include that points the wrong way does not compile.

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# g++ 12 reports overlaps and bad frees that aren't there in optimised std::string and std::variant code.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-free-nonheap-object;-Wno-maybe-uninitialized>")
if(ETESIAN_WERROR)
  add_compile_options(-Werror)
endif()
add_compile_definitions(FMT_SHARED ETESIAN_VERSION="${PROJECT_VERSION}")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# All targets share one precompiled header. It is optional, since clang-tidy cannot read another compiler's.
function(etesian_precompile target)
  if(NOT ETESIAN_PRECOMPILE)
    return()
  elseif(target STREQUAL etesian_base)
    target_precompile_headers(${target} PRIVATE <algorithm> <deque> <filesystem> <functional> <ranges> <set> <thread>
                              <variant> <fmt/format.h> ${PROJECT_SOURCE_DIR}/src/base/described.hpp)
  else()
    target_precompile_headers(${target} REUSE_FROM etesian_base)
  endif()
endfunction()

function(etesian_layer name)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  set(headers ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${headers}/${name} SYMBOLIC)

  add_library(etesian_${name} STATIC ${sources})
  target_include_directories(etesian_${name} PUBLIC ${headers})
  list(TRANSFORM ARG_USES PREPEND etesian_)
  target_link_libraries(etesian_${name} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})
  etesian_precompile(etesian_${name})
endfunction()
