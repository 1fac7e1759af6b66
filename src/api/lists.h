#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "api/response.h"
#include "base/json.h"
#include "service/paging.h"

// Lists as the API writes them. Each row becomes `describe(row, arguments...)`.
namespace otium::api {

template <class Row>
Json::Array describe_each(const std::vector<Row>& rows, const auto& describe, const auto&... arguments) {
  Json::Array described;
  described.reserve(rows.size());
  for (const Row& row : rows) described.push_back(describe(row, arguments...));
  return described;
}

// OpenAI's list object.
template <class Row>
Json describe_list(const service::Listing<Row>& listing, const auto& describe, const auto&... arguments) {
  Json::Array rows = describe_each(listing.rows, describe, arguments...);
  Json list = Json::object({{"object", "list"},
                            {"data", nullptr},
                            {"first_id", rows.empty() ? Json() : rows.front()["id"]},
                            {"last_id", rows.empty() ? Json() : rows.back()["id"]},
                            {"has_more", listing.has_more}});
  list.set("data", std::move(rows));
  return list;
}

// A list that is short enough to have no pages.
inline Json describe_whole_list(Json::Array rows) {
  return Json::object({{"object", "list"}, {"data", std::move(rows)}, {"has_more", false}});
}

// Gives the next few rows of a list, and none at its end. Like any stream, it may not refer to the request.
using RowSource = std::function<Result<Json::Array>()>;

// Streams the object `head` with one more member, `name`, which is a list of any length.
Response stream_list(Json head, std::string_view name, RowSource next_rows);

inline constexpr std::int64_t rows_in_streamed_page = 200;

// Streams {name: [rows]} from a list that is read in pages. `read_page` takes the last row of the page
// before, or null.
template <class Row>
Response stream_pages(std::string_view name,
                      const std::function<Result<std::vector<Row>>(const Row*)>& read_page,
                      const std::function<Json(const Row&)>& describe) {
  return stream_list(Json::object(), name, [=, last = std::optional<Row>()]() mutable -> Result<Json::Array> {
    const std::vector<Row> rows = TRY(read_page(last ? &*last : nullptr));
    if (!rows.empty()) last = rows.back();
    return describe_each(rows, describe);
  });
}

}  // namespace otium::api
