# scripts/bench compiles this itself, as it may be given programs without a build folder.
# It is listed so that clang-tidy knows its flags.
add_executable(bare_libcurl bare_libcurl.cpp)
target_link_libraries(bare_libcurl PRIVATE PkgConfig::curl)
