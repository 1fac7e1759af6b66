#include "api/lists.h"

#include <string>

namespace otium::api {
namespace {

constexpr std::size_t list_piece_bytes = 256 << 10;  // a piece ends with the rows that take it past this

class ListStream {
 public:
  ListStream(std::string opening, RowSource next_rows)
      : opening_(std::move(opening)), next_rows_(std::move(next_rows)) {}

  Result<std::string> operator()() {
    std::string piece = std::exchange(opening_, {});
    while (!has_ended_ && piece.size() < list_piece_bytes) {
      const Json::Array rows = TRY(next_rows_());
      for (const Json& row : rows) {
        piece += std::exchange(separator_, ",");
        row.dump_to(piece);
      }
      has_ended_ = rows.empty();
      if (has_ended_) piece += "]}\n";
    }
    return piece;
  }

 private:
  std::string opening_;
  RowSource next_rows_;
  std::string_view separator_;
  bool has_ended_ = false;
};

}  // namespace

Response stream_list(Json head, std::string_view name, RowSource next_rows) {
  std::string opening = head.set(name, Json::array()).dump();
  opening.resize(opening.size() - std::string_view("]}").size());
  return stream("application/json", ListStream(std::move(opening), std::move(next_rows)));
}

}  // namespace otium::api
