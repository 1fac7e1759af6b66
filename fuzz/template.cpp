#include "dry_run.h"
#include "fuzz.h"

// A text with bindings, an item and an upstream answer.
void otium::fuzz::try_input(std::string_view input) {
  const std::string_view text = take_part(input);
  const std::string_view item = take_part(input);
  dry_run(workflow_around("true", text), item, input);
}
