# The library price_data: the table of the genai-prices package, at the version that pyproject.toml pins.

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/pyproject.toml)
file(READ ${PROJECT_SOURCE_DIR}/pyproject.toml pyproject)
if(NOT pyproject MATCHES "\"genai-prices==([0-9.]+)\", # ([0-9-]+)")
  message(FATAL_ERROR "pyproject.toml does not pin genai-prices with its release date")
endif()
set(version ${CMAKE_MATCH_1})
set(release_date ${CMAKE_MATCH_2})

# The interpreter is used as it is if it has the package, as under `pip install`. Otherwise the package is
# installed into a virtualenv in the build directory.
find_package(Python 3.15 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "from importlib.metadata import version; print(version('genai-prices'), end='')"
  OUTPUT_VARIABLE installed_version ERROR_QUIET)
if(installed_version STREQUAL version)
  set(python ${Python_EXECUTABLE})
else()
  set(venv ${CMAKE_CURRENT_BINARY_DIR}/venv-${version})
  set(python ${venv}/bin/python)
  set(installation_stamp ${venv}/complete)
  add_custom_command(
    OUTPUT ${installation_stamp}
    COMMAND ${Python_EXECUTABLE} -m venv --clear ${venv}
    COMMAND ${python} -m pip install --quiet --no-compile --disable-pip-version-check genai-prices==${version}
    COMMAND ${CMAKE_COMMAND} -E touch ${installation_stamp}
    COMMENT "Installing genai-prices ${version}"
    VERBATIM)
endif()

set(OTIUM_PRICE_TABLE_LICENSE ${CMAKE_CURRENT_BINARY_DIR}/LICENSE.genai-prices PARENT_SCOPE)
add_custom_command(
  OUTPUT price_data.cpp LICENSE.genai-prices
  DEPENDS export.py ${PROJECT_SOURCE_DIR}/pyproject.toml ${installation_stamp}
  COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/export.py ${release_date} price_data.cpp LICENSE.genai-prices
  COMMENT "Exporting the price table"
  VERBATIM)

add_library(price_data STATIC ${CMAKE_CURRENT_BINARY_DIR}/price_data.cpp)
target_include_directories(price_data PRIVATE ${PROJECT_SOURCE_DIR}/src)

add_custom_command(
  OUTPUT expected_costs.jsonl
  DEPENDS expected_costs.py price_data
  COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/expected_costs.py ${release_date} expected_costs.jsonl
  COMMENT "Calculating costs with genai-prices"
  VERBATIM)
add_custom_target(expected_costs DEPENDS expected_costs.jsonl)
