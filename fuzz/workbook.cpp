#include <zip.h>

#include <fmt/core.h>

#include "fuzz.h"
#include "tables/formats.h"

namespace otium::fuzz {
namespace {

std::string relation(std::string_view kind, std::string_view target) {
  return fmt::format(R"(<Relationship Id="{0}" Type="/{0}" Target="{1}"/>)", kind, target);
}

std::string pack(const std::vector<std::pair<const char*, std::string>>& parts) {
  zip_source_t* memory = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(memory);
  zip_t* archive = zip_open_from_source(memory, ZIP_TRUNCATE, nullptr);
  for (const auto& [name, content] : parts) {
    const zip_int64_t index =
        zip_file_add(archive, name, zip_source_buffer(archive, content.data(), content.size(), 0), 0);
    zip_set_file_compression(archive, static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0);
  }
  zip_close(archive);
  zip_stat_t packed{};
  zip_source_stat(memory, &packed);
  std::string bytes(packed.size, '\0');
  zip_source_open(memory);
  zip_source_read(memory, bytes.data(), bytes.size());
  zip_source_free(memory);
  return bytes;
}

}  // namespace

// A number format, then the XML of a sheet and of its shared strings.
void try_input(std::string_view input) {
  const std::string_view format = take_part(input);
  const std::string_view sheet = take_part(input);
  const std::string workbook = pack(
      {{"_rels/.rels", relation("officeDocument", "book.xml")},
       {"_rels/book.xml.rels", "<r>" + relation("worksheet", "sheet.xml") + relation("styles", "styles.xml") +
                                   relation("sharedStrings", "strings.xml") + "</r>"},
       {"book.xml", R"(<sheet name="one" id="worksheet"/>)"},
       {"styles.xml", fmt::format(R"(<s><numFmts><numFmt numFmtId="164" formatCode='{}'/></numFmts>)"
                                  R"(<cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="22"/></cellXfs></s>)",
                                  format)},
       {"sheet.xml", std::string(sheet)},
       {"strings.xml", std::string(input)}});
  static const Json schema = parse_json(R"({"properties": {"a": {"type": "string"}, "n": {"type": "number"},
                                                            "d": {"type": "string", "format": "date"}}})")
                                 .value();
  const auto opened = tables::open_items(tables::bytes_of(workbook), "items", {.input_schema = schema});
  if (!opened) return ensure_utf8(opened.error().message);
  while (const std::optional<tables::Item> item = opened->items().value_or(std::nullopt))
    ensure_writable(Json::array({item->custom_id, item->input, item->problem, item->cells}));
}

}  // namespace otium::fuzz
