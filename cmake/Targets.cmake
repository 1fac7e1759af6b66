add_custom_target(unit_tests)

# otium_layer(NAME DEPENDENCY...) makes the folder src/NAME the library NAME, and the *_test.cpp files in it
# the program NAME_test. A main.cpp belongs to a program, not to the library.
function(otium_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cpp$")

  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${ARGN})

  if(OTIUM_TESTS AND tests)
    add_executable(${name}_test ${tests})
    target_link_libraries(${name}_test PRIVATE ${name} GTest::gmock_main ${RAPIDCHECK_LIBRARY})
    # Optimising test code takes longer than running it.
    target_compile_options(${name}_test PRIVATE -O0)
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_dependencies(unit_tests ${name}_test)
    add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS unit)
  endif()
endfunction()

# otium_link_for_distribution(TARGET) lets an optimised executable start on a system whose libstdc++ is older than
# the compiler's. Debian's C++ libraries still load the system's copy, so the static one must export no symbol. mold
# 1.10 links such an executable incorrectly: it crashes before main.
function(otium_link_for_distribution target)
  if(CMAKE_BUILD_TYPE STREQUAL "Release")
    target_link_options(${target} PRIVATE -fuse-ld=bfd -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
    set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON)
    # glibc's allocator takes a fifth of a step's CPU time. Other builds keep it, for the sanitizers' sake.
    target_link_libraries(${target} PRIVATE ${MIMALLOC_LIBRARY})
  endif()
endfunction()
