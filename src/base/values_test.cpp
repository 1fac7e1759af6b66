#include <array>
#include <limits>
#include <set>

#include <gmock/gmock.h>

#include "base/crypto.h"
#include "base/files.h"
#include "base/ids.h"
#include "base/money.h"
#include "base/pointer.h"
#include "base/text.h"
#include "base/time.h"

namespace otium {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

TEST(Money, ReadsAndWritesExactDecimals) {
  EXPECT_EQ(Money::parse("0.048"), Money{48'000'000});
  EXPECT_EQ(Money::parse("1e-9"), Money{1});
  EXPECT_EQ(Money::parse("-2.50000000000000")->dollars(), "-2.5");
  EXPECT_EQ(Money{100'000'000'000}.dollars(), "100");
  EXPECT_EQ(Money{-1}.to_json().dump(), "-0.000000001");
  EXPECT_EQ(Money().dollars(), "0");
  for (const char* text :
       {"", ".", "$1", "1,5", " 1", "1e", "NaN", "0.0000000001", "9300000000", "1e999999999999"}) {
    EXPECT_EQ(Money::parse(text), std::nullopt) << text;
  }
}

TEST(Money, SaturatesRatherThanWraps) {
  const Money most{std::numeric_limits<std::int64_t>::max()};
  EXPECT_EQ(most + Money{1}, most);
  EXPECT_EQ(Money{2} * most.nanos, most);
  EXPECT_EQ((Money() - most - most).dollars(), "-9223372036.854775807");
}

TEST(Time, ReadsDurationsWithUnits) {
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration("1.5h"), 90min);
  EXPECT_EQ(parse_duration("1d2h30m5s"), 26h + 30min + 5s);
  EXPECT_EQ(parse_duration("0s"), 0s);
  for (const char* text : {"", "5", "h", "-1s", "1h-1s", "1w", "1e3s", "infs", "nans", "1h30", "37000d"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(Time, WritesTheTwoLargestUnits) {
  EXPECT_EQ(format_duration(-1s), "0s");
  EXPECT_EQ(format_duration(999ms), "999ms");
  EXPECT_EQ(format_duration(1540ms), "1.5s");
  EXPECT_EQ(format_duration(90s), "1m30s");
  EXPECT_EQ(format_duration(1h + 59s), "1h");
  EXPECT_EQ(format_duration(170h + 5min), "7d2h");
}

TEST(Time, KnowsTheCalendarInUtc) {
  const Instant end_of_leap_day{1'709'251'199s + 999'999us};
  EXPECT_EQ(rfc3339(end_of_leap_day), "2024-02-29T23:59:59.999Z");
  EXPECT_EQ(unix_seconds(end_of_leap_day), 1'709'251'199);
  EXPECT_EQ(rfc3339(start_of_month(end_of_leap_day)), "2024-02-01T00:00:00.000Z");
  EXPECT_EQ(rfc3339(start_of_month(end_of_leap_day + 1us)), "2024-03-01T00:00:00.000Z");
}

TEST(Crypto, OpensOnlyWithTheSameKeyAndPlace) {
  const Key key = Key::generate();
  const std::string sealed = key.seal("a secret", 7);
  EXPECT_THAT(key.open(sealed, 7), Optional(std::string("a secret")));
  EXPECT_THAT(sealed, testing::Not(HasSubstr("secret")));
  EXPECT_NE(key.seal("a secret", 7), sealed);
  EXPECT_FALSE(key.open(sealed, 8));
  EXPECT_FALSE(key.derive("other").open(sealed, 7));
  EXPECT_TRUE(Key::from_bytes(key.bytes())->open(sealed, 7));
  EXPECT_FALSE(Key::from_bytes("short"));
  for (std::size_t index = 0; index < sealed.size(); ++index) {
    std::string damaged = sealed;
    damaged[index] ^= 1;
    EXPECT_FALSE(key.open(damaged, 7));
    EXPECT_FALSE(key.open(sealed.substr(0, index), 7));
  }
}

// FIPS 180-2, RFC 4231 (case 2) and RFC 4648.
TEST(Crypto, AgreesWithThePublishedVectors) {
  EXPECT_EQ(to_hex(sha256("abc")), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(to_hex(hmac_sha256("Jefe", "what do ya want for nothing?")),
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
  EXPECT_EQ(to_base64("fooba"), "Zm9vYmE=");
  EXPECT_THAT(from_base64("Zm9v\r\nYmE=\n"), Optional(std::string("fooba")));
  EXPECT_FALSE(from_base64("Zm9v!"));
  EXPECT_FALSE(equal_in_constant_time("ab", "abc"));
}

// Stores hold these, so a change would orphan their rows.
TEST(Crypto, HashesTheSameInEveryRelease) {
  const Key key = *Key::from_bytes(std::string(32, 'k'));
  EXPECT_EQ(stable_hash(""), 0x1e924b9d737700d7U);
  EXPECT_EQ(to_hex(key.derive("purpose").bytes()),
            "6c7c0ba88998c3e04a1fee77f3c940ff00ad010f164dd8fe1379a374daf93ce5");
  EXPECT_NE(stable_hash("a", 1), stable_hash("a"));
  EXPECT_NE(key.blind("a"), key.derive("purpose").blind("a"));
}

TEST(PublicIds, MapBackOnlyUnderTheirKindAndKey) {
  const PublicIds ids(*Key::from_bytes(std::string(32, 'k')));
  std::set<std::string> seen;
  for (Id id = 1; id < Id{1} << 40; id += 1 + (id / 8)) {
    const std::string text = ids.encode(IdKind::run, id);
    EXPECT_TRUE(seen.insert(text).second);
    EXPECT_EQ(ids.decode(IdKind::run, text), id);
  }
  const std::string run = ids.encode(IdKind::run, 1);
  EXPECT_THAT(run, testing::MatchesRegex("run_[0-9a-f]{16}"));
  EXPECT_FALSE(ids.decode(IdKind::run_set, "rs_" + run.substr(4)));
  EXPECT_FALSE(PublicIds(*Key::from_bytes(std::string(32, 'x'))).decode(IdKind::run, run));
  for (const std::string& text : {std::string(), run + "0", run.substr(0, 19) + "g", std::string("run_")}) {
    EXPECT_FALSE(ids.decode(IdKind::run, text)) << text;
  }
}

TEST(Text, FindsTheFirstByteThatIsNotUtf8) {
  EXPECT_FALSE(find_invalid_utf8("plain text, é € 😀 \xF4\x8F\xBF\xBF"));
  for (const char* bad :
       {"\x80", "\xC0\xAF", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82", "\xE9 "}) {
    EXPECT_EQ(find_invalid_utf8(std::string("nine byte") + bad), 9);
  }
  EXPECT_EQ(count_characters("aé€😀"), 4);
}

TEST(Text, QuotesForeignBytesSafely) {
  EXPECT_EQ(excerpt("aé€", 5), "aé…");
  EXPECT_EQ(excerpt("aé€", 6), "aé€");
  EXPECT_EQ(excerpt(std::string_view("\xE9\0x", 3)), "\uFFFD\uFFFDx");
}

TEST(Text, SuggestsOnlyACloseName) {
  const std::array<std::string, 3> names{"messages", "max_tokens", "when"};
  EXPECT_EQ(near_miss("mesage", names), "messages");
  EXPECT_EQ(near_miss("maxTokens", names), "max_tokens");
  EXPECT_EQ(near_miss("wehn", names), "when");
  EXPECT_EQ(near_miss("model", names), std::nullopt);
}

TEST(Text, ReadsAndWritesSmallThings) {
  EXPECT_EQ(trim(" \t a b\r\n"), "a b");
  EXPECT_EQ(trim("  "), "");
  EXPECT_EQ(to_lower("AÉz"), "aÉz");
  EXPECT_EQ(parse_integer("-12"), -12);
  for (const char* text : {"", "1.0", "1 ", "9223372036854775808"}) EXPECT_FALSE(parse_integer(text)) << text;
  EXPECT_EQ(format_bytes(412), "412 B");
  EXPECT_EQ(format_bytes(1536), "1.5 KiB");
  EXPECT_EQ(format_bytes(std::int64_t{2} << 30), "2 GiB");
}

TEST(Pointer, EscapesItsTokens) {
  EXPECT_EQ(pointer_below("/a", "b/~1"), "/a/b~1~01");
  EXPECT_THAT(split_pointer("/a/b~1~01//"), ElementsAre("a", "b/~1", "", ""));
  EXPECT_THAT(split_pointer(""), ElementsAre());
}

TEST(Files, SaysWhyOneCannotBeRead) {
  EXPECT_THAT(read_whole_file("no/such").error().message, HasSubstr("No such file"));
  const Result<std::string> folder = read_whole_file(".");
  ASSERT_FALSE(folder);
  EXPECT_THAT(folder.error().message, HasSubstr("Is a directory"));
}

}  // namespace
}  // namespace otium
