# What find_package(etesian) gives:
#
#   etesian::etesian                    the DAG library, for a unit test or a library of shared stages
#   etesian_add_dag(NAME SOURCE...)     the target NAME, which builds the DAG program NAME.dag
#
# This file is in PREFIX/lib/cmake/etesian, wherever that has been moved to.

if(NOT TARGET etesian::etesian)
  get_filename_component(_etesian_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(etesian::etesian STATIC IMPORTED)
  set_target_properties(etesian::etesian PROPERTIES
    IMPORTED_LOCATION "${_etesian_prefix}/lib/libetesian.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_etesian_prefix}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_LINK_OPTIONS -pthread)
  add_library(etesian::main STATIC IMPORTED)
  set_target_properties(etesian::main PROPERTIES
    IMPORTED_LOCATION "${_etesian_prefix}/lib/libetesian_main.a"
    INTERFACE_LINK_LIBRARIES etesian::etesian)
  unset(_etesian_prefix)
endif()

function(etesian_add_dag name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE etesian::main)
  set_target_properties(${name} PROPERTIES SUFFIX .dag)
endfunction()
