add_executable(rate_limits_bench EXCLUDE_FROM_ALL main.cpp job.cpp provider.cpp)
target_link_libraries(rate_limits_bench PRIVATE engine)
