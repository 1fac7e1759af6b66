#include "dry_run.h"
#include "fuzz.h"

// A document, an item and an answer.
void otium::fuzz::try_input(std::string_view input) {
  const std::string_view document = take_part(input);
  const std::string_view item = take_part(input);
  dry_run(document, item, input);
}
