# The libFuzzer targets, which scripts/fuzz builds and runs. Each starts from the files in seeds/NAME.
# They link only under the `fuzz` preset; the others list them so that clang-tidy knows their flags.

function(otium_fuzzer name layer)
  add_executable(fuzz_${name} ${name}.cpp entry.cpp ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE ${layer} -fsanitize=fuzzer)
endfunction()

add_library(dry_run STATIC dry_run.cpp)
target_link_libraries(dry_run PUBLIC compiler)

otium_fuzzer(workflow dry_run)
otium_fuzzer(template dry_run)
otium_fuzzer(condition dry_run)
otium_fuzzer(schema backend)
otium_fuzzer(backend_answer backend)
otium_fuzzer(config config)
# Naming its file spares building every layer below `service`.
otium_fuzzer(batch_line tables ../src/service/submit/batch_line.cpp)
otium_fuzzer(table tables)
otium_fuzzer(workbook tables)
