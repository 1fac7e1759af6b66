// A release build links libstdc++ statically, while Boost and fmt load the system's copy. Exceptions and
// strings must cross that boundary intact.

#include <string>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace otium {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(RuntimeBoundary, CatchesExceptionsThatSharedLibrariesThrow) {
  EXPECT_THAT([] { return fmt::format(fmt::runtime("{} {}"), 1); },
              ThrowsMessage<std::runtime_error>(HasSubstr("argument not found")));
  EXPECT_THAT([] { return boost::json::parse("[1,"); },
              ThrowsMessage<std::exception>(HasSubstr("incomplete")));
}

TEST(RuntimeBoundary, GrowsAndFreesStringsThatSharedLibrariesAllocate) {
  const std::string text(1000, 'x');
  EXPECT_EQ(fmt::format("<{}>", text) + text, "<" + text + ">" + text);
  EXPECT_EQ(boost::json::serialize(boost::json::value(text)) + text, '"' + text + '"' + text);
}

}  // namespace
}  // namespace otium
