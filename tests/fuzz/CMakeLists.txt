add_executable(fuzzer fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE etesian_executor)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_compile_definitions(fuzzer PRIVATE ETESIAN_MAY_USE_SQL ETESIAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# These do little of the parsing, and take minutes to optimise when instrumented.
foreach(target IN ITEMS etesian_check etesian_core etesian_executor etesian_loader etesian_process etesian_runner etesian_store fuzzer)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
