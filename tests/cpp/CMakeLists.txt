find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# The tests in tests/cpp/NAME are one program, NAME_test, for the layer src/NAME.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(layer IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_link_libraries(${layer}_test PRIVATE etesian_${layer} etesian_base GTest::gmock GTest::gtest_main rapidcheck)
    target_compile_definitions(${layer}_test PRIVATE ETESIAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    etesian_precompile(${layer}_test)
    gtest_discover_tests(${layer}_test NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  endif()
endforeach()

target_compile_definitions(store_test PRIVATE ETESIAN_MAY_USE_SQL)

add_executable(template_driver template/driver/main.cpp)
target_link_libraries(template_driver PRIVATE etesian_template)
etesian_precompile(template_driver)
