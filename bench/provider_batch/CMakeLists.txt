add_executable(provider_batch_bench EXCLUDE_FROM_ALL main.cpp ${PROJECT_SOURCE_DIR}/tests/simulation/provider.cpp)
target_include_directories(provider_batch_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests/simulation)
target_link_libraries(provider_batch_bench PRIVATE service)
