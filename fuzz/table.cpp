#include "fuzz.h"
#include "tables/formats.h"

namespace otium::fuzz {
namespace {

std::vector<std::string> read_in_pieces(std::string_view file, std::size_t piece_bytes) {
  static const Json schema = parse_json(R"({"properties": {"a": {"type": "string"}, "n": {"type": "number"},
                                                            "d": {"type": "string", "format": "date"}}})")
                                 .value();
  const auto opened =
      tables::open_items(tables::bytes_of(file, piece_bytes), "items", {.input_schema = schema});
  if (!opened) return {opened.error().code};
  std::vector<std::string> items;
  while (const std::optional<tables::Item> item = opened->items().value_or(std::nullopt)) {
    ensure_writable(Json::array({item->custom_id, item->input, item->problem, item->cells}));
    items.push_back(item->input.dump());
  }
  return items;
}

}  // namespace

// CSV, JSON Lines or a JSON array.
void try_input(std::string_view input) {
  ensure(read_in_pieces(input, input.size()) == read_in_pieces(input, 1 + (input.size() % 7)),
         "chunking changes no item");
}

}  // namespace otium::fuzz
