add_executable(capacity_bench EXCLUDE_FROM_ALL main.cpp replay.cpp trace.cpp)
target_link_libraries(capacity_bench PRIVATE capacity)
