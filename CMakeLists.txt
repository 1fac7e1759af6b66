cmake_minimum_required(VERSION 4.4)
project(otium VERSION 0.2.0 DESCRIPTION "Durable multi-step LLM workflows over large batches" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(OTIUM_TESTS "Build the unit tests" ON)
set(OTIUM_SANITIZERS "" CACHE STRING "A value for -fsanitize")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(web)
add_subdirectory(price_table)
add_subdirectory(src)
add_subdirectory(bench/capacity)
add_subdirectory(bench/rate_limits)
add_subdirectory(bench/provider_batch)
add_subdirectory(bench/peers EXCLUDE_FROM_ALL)
add_subdirectory(fuzz EXCLUDE_FROM_ALL)
if(OTIUM_TESTS)
  add_subdirectory(tests/simulation)
endif()

include(cmake/Packaging.cmake)
