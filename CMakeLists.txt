cmake_minimum_required(VERSION 3.25)
project(etesian VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(ETESIAN_TESTS "Build the C++ tests" OFF)
option(ETESIAN_WERROR "Treat warnings as errors" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(src)
include(cmake/Library.cmake)
if(ETESIAN_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
