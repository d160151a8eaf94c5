# The dags folder needs no build. This shows what a larger project does instead:
#
#   cmake -S examples/cpp -B /tmp/dags-build && cmake --build /tmp/dags-build && ctest --test-dir /tmp/dags-build
#   cmake --install /tmp/dags-build --prefix "$AIRFLOW_HOME"
cmake_minimum_required(VERSION 3.20)
project(example_dags CXX)

find_package(etesian 0.1 REQUIRED)

etesian_add_dag(pipelines typed_pipeline.cpp multiples.cpp)
install(TARGETS pipelines DESTINATION dags)

enable_testing()
add_executable(typed_pipeline_test typed_pipeline_test.cpp)
target_link_libraries(typed_pipeline_test PRIVATE etesian::etesian)
add_test(NAME typed_pipeline COMMAND typed_pipeline_test)
