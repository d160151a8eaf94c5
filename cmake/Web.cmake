# Builds the web UI with npm, in the build folder, and embeds it in the server.
find_program(NPM_PROGRAM npm REQUIRED)

set(web_source ${PROJECT_SOURCE_DIR}/web)
set(web_build ${PROJECT_BINARY_DIR}/web)
set(web_manifests ${web_source}/package.json ${web_source}/package-lock.json ${web_source}/.npmrc)
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS ${web_source}/src/* ${web_source}/public/*)
# A compiler cache doesn't see what .incbin reads, so it is shown this header, which holds the pack's digest.
set(web_stamp ${web_build}/dist/stamp.h)
if(NOT EXISTS ${web_stamp})
  file(WRITE ${web_stamp} "")
endif()

add_custom_command(
  OUTPUT ${web_build}/installed
  DEPENDS ${web_manifests}
  COMMAND ${CMAKE_COMMAND} -E copy ${web_manifests} .
  COMMAND ${NPM_PROGRAM} ci --omit=dev --prefer-offline --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed
  WORKING_DIRECTORY ${web_build}
  COMMENT "Installing the web UI's packages"
  VERBATIM)
add_custom_command(
  OUTPUT ${web_build}/dist/site.pack
  DEPENDS ${web_build}/installed ${web_source}/build.js ${web_source}/tsconfig.json ${web_files}
  COMMAND ${CMAKE_COMMAND} -E rm -rf src public
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${web_source}/src src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${web_source}/public public
  COMMAND ${CMAKE_COMMAND} -E copy ${web_source}/build.js ${web_source}/tsconfig.json .
  COMMAND ${NPM_PROGRAM} run --silent build
  WORKING_DIRECTORY ${web_build}
  COMMENT "Bundling the web UI"
  VERBATIM)

set_source_files_properties(
  ${PROJECT_SOURCE_DIR}/src/server/ui_files.cpp
  PROPERTIES OBJECT_DEPENDS ${web_build}/dist/site.pack
             COMPILE_DEFINITIONS "ETESIAN_UI_PACK=\"${web_build}/dist/site.pack\""
             COMPILE_OPTIONS "-include;${web_stamp}"
             SKIP_UNITY_BUILD_INCLUSION ON
             SKIP_PRECOMPILE_HEADERS ON)
