etesian_layer(base LIBRARIES Boost::headers fmt::fmt nlohmann_json::nlohmann_json ${CCTZ_LIBRARY} PkgConfig::sodium ${CMAKE_DL_LIBS})
etesian_layer(config USES base)
etesian_layer(timetable USES base)
etesian_layer(dag USES timetable)
etesian_layer(template USES config dag)
etesian_layer(yaml USES config dag LIBRARIES PkgConfig::libyaml)
etesian_layer(core USES dag)
etesian_layer(protocol USES config core)
etesian_layer(check USES protocol template)
etesian_layer(store USES protocol LIBRARIES SQLite::SQLite3)
etesian_layer(process USES config LIBRARIES Threads::Threads)
etesian_layer(runner USES process protocol)
etesian_layer(jobs USES runner store)
etesian_layer(loader USES jobs yaml)
etesian_layer(executor USES loader template)
etesian_layer(ops USES check executor)
etesian_layer(scheduler USES ops)
etesian_layer(explain USES scheduler)
etesian_layer(server USES explain LIBRARIES OpenSSL::SSL)
etesian_layer(worker USES ops)
etesian_layer(cli USES server worker LIBRARIES CLI11::CLI11)

# These spend their time waiting on others, and compile much faster with less inlining.
foreach(layer cli server worker)
  target_compile_options(etesian_${layer} PRIVATE $<$<CONFIG:Release>:-Os>)
endforeach()

# Each is the only reader of a very large library header, which the rest of its layer need not wait for.
set_source_files_properties(cli/arguments.cpp process/event_loop.cpp server/http_server.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Without this, store/database.hpp does not compile, so no other layer can run SQL.
target_compile_definitions(etesian_store PRIVATE ETESIAN_MAY_USE_SQL)

# Only their headers: see base/shared_library.hpp.
target_include_directories(etesian_store SYSTEM PRIVATE ${PostgreSQL_INCLUDE_DIR})
target_include_directories(etesian_worker SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})

# Python and C++ read the dialects' switches from one file.
set(dialects ${PROJECT_SOURCE_DIR}/python/etesian/dialects.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${dialects})
file(READ ${dialects} dialect_table)
file(CONFIGURE OUTPUT generated/dialect_table.hpp
     CONTENT "#pragma once\nconstexpr const char* dialect_table = R\"json(@dialect_table@)json\";\n" @ONLY)
target_include_directories(etesian_config PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(etesian_dag PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# The YAML parser takes its keys from the schema that editors use.
set(yaml_schema_file ${PROJECT_SOURCE_DIR}/python/etesian/yaml_dags/schema.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${yaml_schema_file})
file(READ ${yaml_schema_file} yaml_schema)
file(CONFIGURE OUTPUT generated/yaml_schema.hpp
     CONTENT "#pragma once\nconstexpr const char* yaml_schema = R\"json(@yaml_schema@)json\";\n" @ONLY)
target_include_directories(etesian_yaml PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

include(${PROJECT_SOURCE_DIR}/cmake/Web.cmake)

add_executable(etesian main.cpp)
target_link_libraries(etesian PRIVATE etesian_cli)
if(SKBUILD)
  install(TARGETS etesian DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(FILES ${PROJECT_SOURCE_DIR}/python/etesian_tasks.pth DESTINATION ${SKBUILD_PLATLIB_DIR})
else()
  install(TARGETS etesian)
endif()
