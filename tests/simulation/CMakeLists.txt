add_executable(simulate main.cpp invariants.cpp provider.cpp provider_link.cpp replica.cpp replies.cpp users.cpp world.cpp)
target_link_libraries(simulate PRIVATE service)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Seeds 1 to 500. Each tier has two halves, so that two cores share them.
add_test(NAME simulation_1 COMMAND simulate 1 20)
add_test(NAME simulation_2 COMMAND simulate 21 20)
add_test(NAME simulation_slow_1 COMMAND simulate 41 230)
add_test(NAME simulation_slow_2 COMMAND simulate 271 230)
set_tests_properties(simulation_slow_1 simulation_slow_2 PROPERTIES LABELS slow)

# Worlds in which sets with failing rows fill the working set, ahead of a healthy set of the same account.
add_test(NAME simulation_crowded_1 COMMAND simulate 1227 1)
add_test(NAME simulation_crowded_2 COMMAND simulate 1277 1)
