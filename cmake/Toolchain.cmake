# Warnings and optimisation, and the build accelerators where they are installed.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Otium needs GCC 16, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "scripts/build installs it; delete ${PROJECT_BINARY_DIR} first.")
endif()

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC treats the files of a unity build as headers, in which a type with internal linkage would be an error.
  add_compile_options($<$<BOOL:${CMAKE_UNITY_BUILD}>:-Wno-subobject-linkage>)
endif()

# Every build uses GCC 16's standard library, which may be newer than the system's.
set(gcc ${CMAKE_CXX_COMPILER})
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(gcc c++)
endif()
execute_process(COMMAND ${gcc} -print-file-name=libstdc++.so OUTPUT_VARIABLE libstdcxx COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET libstdcxx PARENT_PATH libstdcxx_directory)
set(CMAKE_BUILD_RPATH ${libstdcxx_directory})
execute_process(COMMAND ${gcc} -print-libgcc-file-name OUTPUT_VARIABLE libgcc COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET libgcc PARENT_PATH gcc_directory)
set(OTIUM_GCC_DIRECTORY ${gcc_directory} CACHE INTERNAL "The value of --gcc-install-dir for clang and clang-tidy")
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options(--gcc-install-dir=${gcc_directory})
  add_link_options(--gcc-install-dir=${gcc_directory} -L${libstdcxx_directory})
endif()

set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

if(OTIUM_SANITIZERS)
  # Warnings are the ordinary build's to report.
  add_compile_options(-fsanitize=${OTIUM_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1 -w)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${OTIUM_SANITIZERS})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
