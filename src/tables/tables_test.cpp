#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <fmt/core.h>

#include "compiler/compiler.h"
#include "tables/conversion.h"
#include "tables/formats.h"
#include "tables/text/csv_reader.h"
#include "tables/text_lines.h"
#include "tables/writing/text_writers.h"

namespace otium::tables {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Texts = std::vector<std::string>;

constexpr std::string_view order_schema = R"({type: object, required: [note], properties: {
    note: {type: string}, code: {type: string}, count: {type: integer}, price: {type: number},
    paid: {type: boolean}, due: {type: string, format: date}, size: {enum: [Small, Large]},
    tags: {type: array, items: {type: string}}}})";

std::shared_ptr<const plan::Plan> plan_with(std::string_view schema) {
  const std::string input = schema.empty() ? "" : "input: {schema: " + std::string(schema) + "}\n";
  return compiler::compile("name: t\n" + input + R"(nodes: {a: {target: {product: p},
      body: {messages: [{role: user, content: "${input.note}"}]}}})",
                           nullptr)
      .plan;
}

struct Options {
  std::string id_column;
  Conventions conventions;
  std::int64_t limit = max_items;
};

// "id input" for a sound row and "id problem" for a bad one, or else the refusal of the whole file.
Texts read(std::string_view content, std::string_view schema = order_schema, const Options& options = {}) {
  std::string batch_lines;
  const ConversionSinks sinks{[&](std::string_view line) {
                                batch_lines += line;
                                return Result<>();
                              },
                              [](std::string_view) { return Result<>(); }};
  const auto plan = plan_with(schema);
  ReadOptions reading = read_options_for(*plan);
  reading.id_column = options.id_column;
  reading.conventions = options.conventions;
  const auto report = open_items(bytes_of(content), "items", reading).and_then([&](ItemFile file) {
    return convert_items(std::move(file), *plan, {.limit = options.limit}, sinks);
  });
  if (!report) return {report.error().message};
  Texts items;
  const ItemSource next = converted_items(bytes_of(batch_lines));
  while (const std::optional<Item> item = next().value()) {
    items.push_back(item->custom_id + " " + (item->problem.empty() ? item->input.dump() : item->problem));
  }
  return items;
}

// What becomes of one cell, below a sound row.
std::string read_cell(const std::string& column, const std::string& cell, const Options& options = {}) {
  return read("note," + column + "\nx,\nx,\"" + cell + "\"\n", order_schema, options).back();
}

TEST(Tables, ARowOfAnyWidthIsKeptSmallAndFailsAlone) {
  const std::string commas(3 * max_table_columns, ',');
  EXPECT_EQ(CsvReader(TextLines({"a" + commas}), {}).next().value()->cells.size(), max_table_columns + 1);

  EXPECT_THAT(read("note,code\na,1" + commas + "\n" + commas + "\nb" + commas + "far,,\nc,3\n"),
              ElementsAre(R"(1 {"note":"a","code":"1"})", HasSubstr("row 4: 49155 cells under a header of 2"),
                          R"(3 {"note":"c","code":"3"})"));
  EXPECT_THAT(read("note" + commas + "far,,\na\n"), ElementsAre(HasSubstr("more columns than the limit")));
}

TEST(Tables, ReadsEverySpellingOfOneTableAlike) {
  const Texts clean{R"(1 {"note":"two\nlines, \"quoted\"","code":"007","count":3})",
                    R"(2 {"note":"né","code":"1e3","count":12})"};
  const std::string first = "\"two\nlines, \"\"quoted\"\"\"";
  for (const std::string& content : Texts{
           "note,code,count\n" + first + ",007,3\nné,1e3,12\n",
           "\xEF\xBB\xBFnote,code,count\r\n\"two\r\nlines, \"\"quoted\"\"\",007,3\r\nné,1e3,12",
           "note,code,count\r\"two\rlines, \"\"quoted\"\"\",007,3\rné,1e3,12\r",
           "note;code;count\n" + first + ";007;3\nné;1e3;12\n",
           "note\tcode\tcount\n" + first + "\t007\t3\nné\t1e3\t12\n",
           "sep=;\nnote;code;count\n" + first + ";007;3\nné;1e3;12\n",
           "Orders, March\n\nnote,code,count\n" + first + ",007,3\nné,1e3,12\n",
           "Orders,,\n,,\nnote,code,count\n\n" + first + ",007,3\n,,\nné,1e3,12\n,,\n\n",
           " NOTE ,Code,COUNT,,\n" + first + ",007,3,,\nné,1e3,12.0,,\n",
           "note, code, count\n" + first + ", 007, 3\nné, 1e3, 12\n",
           "count,other,note,code\n3,x," + first + ",007\n12,y,né,1e3\n",
       }) {
    EXPECT_EQ(read(content), clean) << content;
  }
}

TEST(Tables, TypesCellsByTheSchema) {
  for (const auto& [column, cell, value] :
       std::vector<std::array<std::string, 3>>{{"count", "1,200", "1200"},
                                               {"count", "(5)", "-5"},
                                               {"count", "12345678901234567890", "12345678901234567890"},
                                               {"price", "0.70", "0.70"},
                                               {"price", "1.234,5", "1234.5"},
                                               {"price", "1,234.5", "1234.5"},
                                               {"price", "2,5", "2.5"},
                                               {"paid", "TRUE", "true"},
                                               {"paid", "no", "false"},
                                               {"due", "31.01.2026", R"("2026-01-31")"},
                                               {"due", "1/31/2026", R"("2026-01-31")"},
                                               {"due", "Jan 31, 2026", R"("2026-01-31")"},
                                               {"size", " large", R"("Large")"},
                                               {"tags", R"([""a""])", R"(["a"])"},
                                               {"code", " ${assets.tone} ", R"(" ${assets.tone} ")"}}) {
    EXPECT_EQ(read_cell(column, cell), fmt::format(R"(2 {{"note":"x","{}":{}}})", column, value));
  }
}

TEST(Tables, NamesTheRowColumnAndCauseOfABadCell) {
  EXPECT_EQ(read_cell("count", "many"), R"(2 row 3, column "count": "many" is not a number)");
  EXPECT_THAT(read_cell("count", "2.5"), HasSubstr("is not a whole number"));
  EXPECT_THAT(read_cell("paid", "maybe"), HasSubstr("neither true nor false"));
  EXPECT_THAT(read_cell("due", "30.02.2026"), HasSubstr("is not a date"));
  EXPECT_THAT(read_cell("size", "huge"), testing::AllOf(HasSubstr("row 3"), HasSubstr("size")));
}

TEST(Tables, DoesNotGuessAtWhatIsAmbiguous) {
  EXPECT_THAT(read_cell("due", "01/02/2026"), HasSubstr("may have the day or the month first"));
  EXPECT_THAT(read_cell("due", "01/02/2026", {.conventions = {.date_order = DateOrder::day_first}}),
              HasSubstr("2026-02-01"));
  EXPECT_THAT(read("note,due\na,1/2/2026\nb,1/31/2026\n"),
              ElementsAre(HasSubstr("2026-01-02"), HasSubstr("2026-01-31")));
  EXPECT_THAT(read_cell("price", "1,234"), HasSubstr("may mean 1234 or 1.234; pass --decimal"));
  EXPECT_THAT(read_cell("price", "1,234", {.conventions = {DecimalMark::comma}}), HasSubstr(":1.234}"));
  EXPECT_THAT(read("note;price\na;1.234\nb;2,5\n"), ElementsAre(HasSubstr(":1234}"), HasSubstr(":2.5}")));
}

TEST(Tables, ABadRowNeverCostsTheGoodOnes) {
  EXPECT_THAT(read("note,count\n\"open,1\nb,2\nc,d,3\n,4\n5\" nail,5\n"),
              ElementsAre(HasSubstr("row 2, column \"note\": a quote is left open"),
                          R"(2 {"note":"b","count":2})", HasSubstr("row 4: 3 cells under a header of 2"),
                          HasSubstr("row 5, column \"note\": the cell is empty"),
                          R"(5 {"note":"5\" nail","count":5})"));
}

TEST(Tables, KeepsCommasInATableOfOneColumn) {
  EXPECT_THAT(read("note\nlate, again\n\"a; b\"\n"),
              ElementsAre(R"(1 {"note":"late, again"})", R"(2 {"note":"a; b"})"));
}

TEST(Tables, TakesEveryColumnAsTextWithoutASchema) {
  EXPECT_THAT(read("Export\nNote,count\na,007\n", ""), ElementsAre(R"(1 {"note":"a","count":"007"})"));
  EXPECT_THAT(read("text,count\na,1\n", ""), ElementsAre(HasSubstr("no column is named \"note\"")));
}

TEST(Tables, TakesIdsFromTheNamedColumnOrCustomId) {
  EXPECT_THAT(read("custom_id,note\n007,a\n"), ElementsAre(R"(007 {"note":"a"})"));
  EXPECT_THAT(read("Ticket,note\nT-1,a\n", order_schema, {.id_column = "ticket"}),
              ElementsAre(R"(T-1 {"note":"a"})"));
  EXPECT_THAT(read("note\na\nb\nc\n", order_schema, {.limit = 2}), testing::SizeIs(2));
}

TEST(Tables, RefusesAFileThatCannotBeUsedAndSaysWhy) {
  for (const auto& [content, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "is empty"},
           {"note\n", "has no items"},
           {"note\ncaf\xE9\n", "is not UTF-8 text (line 2, byte 4); save it as \"CSV UTF-8\""},
           {std::string("\xFF\xFEn\0o\0", 6), "is not UTF-8"},
           {"notes,count\na,1\n", "is it \"notes\"?"},
           {"note,note\na,b\n", "columns 1 and 2 are both named"},
           {"custom_id,note\npear,a\nfig,b\npear,c\n", "rows 2 and 4 both have the id \"pear\""},
           {"note,count\na,x\n", "has no row that the workflow can take"},
           {"note\n" + std::string(max_line_bytes + 1, 'x'), "line 2 is longer than the limit of 16 MiB"},
           {R"([{"note": "a"}, {"note": "b)", "ends inside its JSON array"},
           {R"([{"note": "a"}] [{"note": "b"}])", "goes on after its JSON array"},
           {"%PDF-1.4\n", "is a PDF, not a table"},
           {"\x89PNG\r\n\x1A\n", "is an image, not a table"},
           {"PAR1\x15\x04", "is Parquet"},
           {"```json\n[{\"note\": \"a\"}]\n```\n", "is inside a Markdown fence"},
           {"PK\x03\x04 and no more", "is damaged or cut off"},
           {"{\n  \"note\": \"a\"\n}\n", "span several lines"}}) {
    EXPECT_THAT(read(content), ElementsAre(HasSubstr(cause)));
  }
}

TEST(Tables, ReadsJsonLinesOfInputsAndBatchLines) {
  EXPECT_THAT(read("\xEF\xBB\xBF{\"note\":\"a\u2028b\",\"price\":0.70}\r\n\n{oops\n{\"note\":1}"),
              ElementsAre(R"(1 {"note":"a\u2028b","price":0.70})", HasSubstr("line 3: not JSON"),
                          HasSubstr("line 4")));
  EXPECT_THAT(read(R"({"custom_id":"a","otium":{"workflow":"t","input":{"note":"x"}}})"),
              ElementsAre(R"(a {"note":"x"})"));
}

TEST(Tables, ReadsAJsonArrayHoweverItIsLaidOut) {
  const Texts clean{R"(1 {"note":"a ], \\\"b"})", R"(2 {"note":"c","tags":["d"]})"};
  EXPECT_EQ(read(R"([{"note":"a ], \\\"b"},{"note":"c","tags":["d"]}])"), clean);
  EXPECT_EQ(read("\xEF\xBB\xBF [\r\n {\r\n  \"note\": "
                 R"("a ], \\\"b")"
                 "\r\n },\r\n"
                 R"( {"note":"c","tags":["d"]},)"
                 "\r\n]\r\n"),
            clean);
  EXPECT_THAT(read(R"([{"note":"a"},{"note":oops},{"note":"c"}])"),
              ElementsAre(R"(1 {"note":"a"})", HasSubstr("element 2: not JSON"), R"(3 {"note":"c"})"));
}

TEST(Tables, NullAndNanLeaveAnOptionalValueOut) {
  EXPECT_THAT(read(R"({"note":"NaN \" NaN","code":NaN,"count":null,"size":null})"
                   "\n"
                   R"({"note":null})"),
              ElementsAre(R"(1 {"note":"NaN \" NaN"})", HasSubstr("line 2: input/note")));
  for (const char* absent : {"n/a", "N/A", "#N/A", "NaN", "-"})
    EXPECT_EQ(read_cell("price", absent), R"(2 {"note":"x"})");
  EXPECT_EQ(read_cell("code", "n/a"), R"(2 {"note":"x","code":"n/a"})");
}

TEST(Tables, DropsACurrencySignThatTheWholeColumnHas) {
  EXPECT_THAT(
      read("note,price\na,$7.50\nb,n/a\nc,\"-$1,200.00\"\nd,($3)\n"),
      ElementsAre(HasSubstr(":7.50}"), R"(2 {"note":"b"})", HasSubstr(":-1200.00}"), HasSubstr(":-3}")));
  EXPECT_THAT(read("note;price\na;7,50 €\nb;1.200 €\n"),
              ElementsAre(HasSubstr(":7.50}"), HasSubstr(":1200}")));
  EXPECT_THAT(read("note,price\na,7\nb,$7\nc,€7\n"),
              ElementsAre(HasSubstr(":7}"), HasSubstr("has a currency sign that"),
                          HasSubstr("has a currency sign that")));
}

std::string table_of(const Texts& lines, const Texts& columns = {}, const Json& cells = {}) {
  File output = File::temporary().value();
  for (const std::string& line : lines) EXPECT_TRUE(output.write(line + '\n'));
  const ItemSource items = [&, left = lines.size()]() mutable -> Result<std::optional<Item>> {
    return left-- > 0 ? std::optional(Item{.cells = cells}) : std::nullopt;
  };
  Spool spool = Spool::copy_of(items, {.columns = columns}).value();
  std::string text;
  EXPECT_TRUE(write_csv({output, nullptr, &spool}, [&](std::string_view piece) {
    text += piece;
    return Result<>();
  }));
  return text;
}

TEST(ResultTable, GivesEachOutputFieldAColumnAndSaysWhyAnItemFailed) {
  EXPECT_EQ(
      table_of(
          {R"({"custom_id":"a","status":"failed","nodes":{"sort":{"status":"failed","reason":"invalid_output"}}})",
           R"({"custom_id":"b","status":"succeeded","nodes":{"sort":{"body":{"n":0.70,"to":{"tags":[1,2]}}}}})"},
          {"status"}, Json::array({"open"})),
      "custom_id,input.status,sort.n,sort.to.tags,status,error\r\n"
      "a,open,,,failed,sort: invalid_output\r\n"
      "b,open,0.70,\"[1,2]\",succeeded,\r\n");
}

TEST(ResultTable, KeepsFormulasText) {
  EXPECT_EQ(
      table_of(
          {R"({"custom_id":"=1","status":"succeeded","nodes":{"s":{"body":{"a":"+1","b":"-x","c":" @y","d":-5,"e":"x;=1"}}}})"},
          {"=h", "n"}, Json::array({"=A1", "-3"})),
      "custom_id,'=h,n,s.a,s.b,s.c,s.d,s.e,status,error\r\n"
      "'=1,'=A1,-3,'+1,'-x,' @y,-5,\"x;=1\",succeeded,\r\n");
}

TEST(ResultTable, WritesWhatTheReaderReadsBack) {
  EXPECT_TRUE(rc::check([] {
    const auto text =
        "a" + *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab ,;\t\"\n'=")));
    const Json line = Json::object({{"custom_id", "1"},
                                    {"status", "succeeded"},
                                    {"nodes", Json::object({{"note", Json::object({{"body", text}})}})}});
    RC_ASSERT(read(table_of({line.dump()})) == Texts{"1 " + Json::object({{"note", text}}).dump()});
  }));
}

}  // namespace
}  // namespace otium::tables
