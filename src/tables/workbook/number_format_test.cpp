#include "tables/workbook/number_format.h"

#include <gtest/gtest.h>

namespace otium::tables {
namespace {

struct Shown {
  double number;
  std::string_view format;
  std::optional<std::string> text;
};

void expect_shown(std::initializer_list<Shown> cases) {
  for (const auto& [number, format, text] : cases)
    EXPECT_EQ(show_number(number, format), text) << number << " as " << format;
}

TEST(NumberFormat, GeneralShowsFifteenDigits) {
  expect_shown({{0, "General", "0"},
                {0.1 + 0.2, "General", "0.3"},
                {-12.5, "General", "-12.5"},
                {4006381333931, "General", "4006381333931"},
                {0.00001, "General", "0.00001"},
                {1e30, "General", "1E+30"},
                {7, "@", "7"},
                {3, R"(General" kg")", "3 kg"}});
}

TEST(NumberFormat, FillsPlacesAndRoundsHalvesUp) {
  expect_shown({{7.5, "0.00", "7.50"},
                {501, "00000", "00501"},
                {1.005, "0.00", "1.01"},
                {2.5, "0", "3"},
                {999.999, "#,##0.00", "1,000.00"},
                {0.5, "#.##", ".5"},
                {0.004, "0.00", "0.00"},
                {-0.004, "0.00", "0.00"},
                {1234567, "#,##0", "1,234,567"},
                {1234567, R"(0.0,,"M")", "1.2M"},
                {0.155, "0%", "16%"},
                {12345, "0.00E+00", "1.23E+04"},
                {0.00099999, "0.00E+00", "1.00E-03"},
                {12345, "##0.0E+0", "12.3E+3"},
                {123456789, "000-00-0000", "123-45-6789"}});
}

TEST(NumberFormat, ChoosesASectionAndKeepsItsWords) {
  constexpr std::string_view accounting = R"(_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_))";
  constexpr std::string_view telephone = R"([<=9999999]###\-####;\(###\)\ ###\-####)";
  expect_shown({{1200.5, accounting, "$1,200.50"},
                {-3, accounting, "$(3.00)"},
                {0, accounting, "$-"},
                {-3, R"("$"0.00)", "-$3.00"},
                {-3, "0;[Red]-0", "-3"},
                {9.9, R"(#,##0.00\ [$€-407])", "9.90 €"},
                {5550100, telephone, "555-0100"},
                {2025550100, telephone, "(202) 555-0100"}});
}

TEST(NumberFormat, ShowsDatesAndTimes) {
  constexpr double evening = 46053.75 + 1.0 / 1440;  // 2026-01-31 18:01
  expect_shown({{evening, "yyyy-mm-dd hh:mm", "2026-01-31 18:01"},
                {evening, "dd/mm/yy;@", "31/01/26"},
                {evening, "[$-409]dddd, mmmm d", "Saturday, January 31"},
                {evening, "h:mm AM/PM", "6:01 PM"},
                {evening, "DD.MM.YYYY", "31.01.2026"},
                {59, "d mmm yyyy", "28 Feb 1900"},
                {61, "d mmm yyyy", "1 Mar 1900"},
                {1.5, "[h]:mm:ss", "36:00:00"},
                {61.25 / 86400, "mm:ss.00", "01:01.25"},
                {0, "h:mm AM/PM", "12:00 AM"},
                {46053.9999999, "yyyy-mm-dd hh:mm:ss", "2026-02-01 00:00:00"}});
  EXPECT_EQ(spell_plainly(evening, "d/m/yy"), "2026-01-31");
  EXPECT_EQ(spell_plainly(evening, "d/m/yy h:mm"), "2026-01-31 18:01:00");
  EXPECT_EQ(spell_plainly(0.155, "0%"), "0.155");
}

TEST(NumberFormat, ShowsNothingThatItCouldGetWrong) {
  expect_shown({{1.5, "# ?/?", std::nullopt},
                {60, "yyyy-mm-dd", std::nullopt},
                {-1, "yyyy-mm-dd", std::nullopt},
                {46053, "[$-1070000]d/mm/yyyy", std::nullopt},
                {46053, "ggge", std::nullopt}});
}

}  // namespace
}  // namespace otium::tables
