# The library portal_files: the portal's bundle as constants. It is built from a copy in the build folder,
# so that builds leave the checkout alone and do not disturb each other.

find_program(NPM npm REQUIRED)

set(manifests .npmrc package.json package-lock.json)
list(TRANSFORM manifests PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)

add_custom_command(
  OUTPUT node_modules/.package-lock.json
  DEPENDS ${manifests}
  COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
  COMMAND ${NPM} ci --omit=dev --prefer-offline --loglevel=error
  COMMENT "Installing the portal's packages"
  VERBATIM)

add_custom_command(
  OUTPUT dist/portal_files.cpp
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/node_modules/.package-lock.json build.js tsconfig.json ${sources}
  COMMAND ${CMAKE_COMMAND} -E rm -rf src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/src src
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/build.js ${CMAKE_CURRENT_SOURCE_DIR}/tsconfig.json .
  COMMAND ${NPM} run build --loglevel=silent
  COMMENT "Bundling the portal"
  VERBATIM)

add_library(portal_files STATIC ${CMAKE_CURRENT_BINARY_DIR}/dist/portal_files.cpp)
target_include_directories(portal_files PRIVATE ${PROJECT_SOURCE_DIR}/src)
