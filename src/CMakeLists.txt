# One library a folder. Each may use only what stands above it.

otium_layer(base Boost::json fmt::fmt PkgConfig::sodium PkgConfig::yaml Threads::Threads)

otium_layer(http base PkgConfig::curl PkgConfig::microhttpd)

otium_layer(schema base ${RE2_LIBRARY})
otium_layer(expr base)
otium_layer(plan schema expr)
otium_layer(estimate plan)
otium_layer(compiler estimate)

otium_layer(learning base Eigen3::Eigen)
# In every build: unoptimised, the thousands of jobs that test the promise would take many minutes.
target_compile_options(learning PRIVATE -O2)
if(OTIUM_TESTS AND OTIUM_SANITIZERS)
  target_compile_options(learning_test PRIVATE -O2)
endif()

otium_layer(core estimate)
otium_layer(store core compiler learning PkgConfig::sqlite PkgConfig::pq)
otium_layer(tables compiler ${CSV_LIBRARY} PkgConfig::expat PkgConfig::xlsxwriter PkgConfig::zip)
otium_layer(eval tables)

otium_layer(backend core http)
otium_layer(config compiler backend price_data ${RE2_LIBRARY})
if(OTIUM_TESTS)
  add_dependencies(config_test expected_costs)
  set_property(SOURCE config/prices/price_table_test.cpp PROPERTY COMPILE_DEFINITIONS
               OTIUM_EXPECTED_COSTS="${PROJECT_BINARY_DIR}/price_table/expected_costs.jsonl")
endif()
otium_layer(capacity store config)

otium_layer(engine store config)
otium_layer(service engine capacity eval)
otium_layer(wire service)
otium_layer(testing engine)

otium_layer(api wire testing portal_files)

add_executable(otiumd otiumd/main.cpp otiumd/options.cpp otiumd/serve.cpp otiumd/copy_commands.cpp)
target_link_libraries(otiumd PRIVATE api)
target_compile_definitions(otiumd PRIVATE OTIUM_VERSION="${PROJECT_VERSION}")

otium_layer(cli wire testing)
set_property(SOURCE cli/otiumctl.cpp PROPERTY COMPILE_DEFINITIONS OTIUM_VERSION="${PROJECT_VERSION}")

add_executable(otiumctl cli/main.cpp)
target_link_libraries(otiumctl PRIVATE cli)

otium_link_for_distribution(otiumd)
otium_link_for_distribution(otiumctl)
if(OTIUM_TESTS)
  # These pass strings and exceptions to and from Boost, fmt and RE2, which use the system's libstdc++.
  otium_link_for_distribution(base_test)
  otium_link_for_distribution(schema_test)
endif()
