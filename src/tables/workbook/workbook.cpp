#include "tables/workbook/workbook.h"

#include <filesystem>
#include <functional>
#include <map>

#include "base/text.h"
#include "tables/workbook/number_format.h"

namespace otium::tables {
namespace {

// These documents are kept in memory, and are far smaller in any real workbook.
constexpr std::size_t most_described_elements = std::size_t{1} << 20;
constexpr std::size_t longest_format_bytes = 256;

using ElementVisitor = std::function<void(std::string_view element, XmlListener::Attributes attributes)>;

Result<> visit_elements(const Archive& archive, const std::string& part, const ElementVisitor& visit) {
  struct Listener final : XmlListener {
    explicit Listener(const ElementVisitor& visit) : visit(visit) {}
    void open(std::string_view element, Attributes attributes) override {
      if (++elements <= most_described_elements) visit(element, attributes);
    }
    const ElementVisitor& visit;
    std::size_t elements = 0;
  } listener(visit);
  TRY(XmlReader(archive, part, listener).read_rest());
  if (listener.elements > most_described_elements)
    return archive.refuse("has too many styles or sheets; save its sheet as \"CSV UTF-8\"");
  return {};
}

// One part's references to others.
struct Relations {
  std::map<std::string, std::string, std::less<>> by_kind;  // the first of each
  std::map<std::string, std::string, std::less<>> sheets;   // by id
};

Result<Relations> read_relations(const Archive& archive, const std::filesystem::path& part) {
  const std::filesystem::path folder = part.parent_path();
  const std::string list = folder / "_rels" / (part.filename().string() + ".rels");
  Relations relations;
  if (!archive.has(list)) return relations;
  TRY(visit_elements(archive, list, [&](std::string_view element, XmlListener::Attributes attributes) {
    if (element != "Relationship") return;
    const std::string_view kind = attributes["Type"].substr(attributes["Type"].rfind('/') + 1);
    const std::string target = (folder / attributes["Target"]).lexically_normal().relative_path();
    relations.by_kind.emplace(kind, target);
    if (kind == "worksheet") relations.sheets.emplace(attributes["Id"], target);
  }));
  return relations;
}

Result<> read_sheets(Workbook& workbook, const std::string& part, const Relations& relations) {
  return visit_elements(
      *workbook.archive, part, [&](std::string_view element, XmlListener::Attributes attributes) {
        if (element == "workbookPr") workbook.counts_from_1904 |= attributes.is_set("date1904");
        if (element == "calcPr") workbook.awaits_calculation = attributes.is_set("fullCalcOnLoad");
        const auto sheet =
            element == "sheet" ? relations.sheets.find(attributes["id"]) : relations.sheets.end();
        if (sheet == relations.sheets.end()) return;
        workbook.sheets.push_back({excerpt(attributes["name"]), sheet->second,
                                   !attributes["state"].empty() && attributes["state"] != "visible"});
      });
}

// Elements of the same names stand in other lists too, so it follows which list it is in.
Result<> read_formats(Workbook& workbook, const std::string& part) {
  std::map<std::int64_t, std::string> own_formats;
  std::string list;
  return visit_elements(
      *workbook.archive, part, [&](std::string_view element, XmlListener::Attributes attributes) {
        if (element == "numFmts" || element == "dxfs" || element.ends_with("Xfs")) list = element;
        const std::int64_t number = parse_integer(attributes["numFmtId"]).value_or(0);
        if (element == "numFmt" && list == "numFmts")
          own_formats[number] = excerpt(attributes["formatCode"], longest_format_bytes);
        if (element != "xf" || list != "cellXfs") return;
        const auto own = own_formats.find(number);
        workbook.formats.emplace_back(own == own_formats.end()
                                          ? built_in_format(static_cast<int>(number)).value_or("")
                                      : own->second.empty() ? general_format
                                                            : std::string_view(own->second));
      });
}

}  // namespace

Result<std::shared_ptr<Workbook>> Workbook::open(const ByteSource& source, const std::string& file_name) {
  auto workbook = std::make_shared<Workbook>();
  workbook->archive = TRY(Archive::open(source, file_name));
  const Archive& archive = *workbook->archive;
  const std::string part = TRY(read_relations(archive, "")).by_kind["officeDocument"];
  Relations relations = TRY(read_relations(archive, part));
  if (relations.sheets.empty() || !to_lower(part).ends_with(".xml"))
    return archive.refuse("is an archive, but no .xlsx workbook; save its table as .xlsx or \"CSV UTF-8\"");
  TRY(read_sheets(*workbook, part, relations));
  if (archive.has(relations.by_kind["styles"])) TRY(read_formats(*workbook, relations.by_kind["styles"]));
  if (archive.has(relations.by_kind["sharedStrings"]))
    TRY(workbook->strings.load(archive, relations.by_kind["sharedStrings"]));
  return workbook;
}

}  // namespace otium::tables
