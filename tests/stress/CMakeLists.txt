set(shared dice.cpp referee.cpp simulation.cpp world.cpp)
list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/tests/cpp/store/)
add_executable(simulator EXCLUDE_FROM_ALL simulator.cpp ${shared})
target_link_libraries(simulator PRIVATE etesian_store)
target_compile_definitions(simulator PRIVATE ETESIAN_MAY_USE_SQL)
# clang-tidy reads these files as part of store_test.
set_target_properties(simulator PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
etesian_precompile(simulator)
