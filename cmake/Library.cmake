# The library that C++ DAGs link with. It is no layer of the engine, and leaves users nothing else to link.
# The engine looks for it in the `lib` and `include` beside its own `bin`: in a build folder, a prefix or a virtualenv.

file(GLOB sdk_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/sdk/*.cpp)
add_library(etesian_sdk STATIC ${sdk_sources})
add_library(etesian_sdk_main STATIC ${PROJECT_SOURCE_DIR}/src/sdk/main/main.cpp)
set_target_properties(etesian_sdk PROPERTIES OUTPUT_NAME etesian)
set_target_properties(etesian_sdk_main PROPERTIES OUTPUT_NAME etesian_main)
set_target_properties(etesian_sdk etesian_sdk_main PROPERTIES
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib POSITION_INDEPENDENT_CODE ON)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/layers/sdk ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/sdk ${PROJECT_BINARY_DIR}/layers/sdk/sdk SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/etesian ${PROJECT_BINARY_DIR}/include/etesian SYMBOLIC)
target_include_directories(etesian_sdk PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${PROJECT_BINARY_DIR}/layers/sdk)
target_link_libraries(etesian_sdk PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

add_dependencies(etesian_sdk etesian_sdk_main)

include(CMakePackageConfigHelpers)
set(sdk_package ${PROJECT_BINARY_DIR}/lib/cmake/etesian)
configure_file(${PROJECT_SOURCE_DIR}/cmake/etesianConfig.cmake ${sdk_package}/etesianConfig.cmake COPYONLY)
write_basic_package_version_file(${sdk_package}/etesianConfigVersion.cmake COMPATIBILITY SameMinorVersion)

# pip puts a wheel's data in the root of the virtualenv.
set(sdk_prefix .)
if(SKBUILD)
  set(sdk_prefix ${SKBUILD_DATA_DIR})
endif()
install(TARGETS etesian_sdk etesian_sdk_main DESTINATION ${sdk_prefix}/lib COMPONENT library)
install(DIRECTORY ${sdk_package} DESTINATION ${sdk_prefix}/lib/cmake COMPONENT library)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/etesian DESTINATION ${sdk_prefix}/include COMPONENT library)
