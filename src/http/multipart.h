#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace otium::http {

// Reads multipart/form-data as it arrives, holding no more than one piece. libmicrohttpd's own reader is
// bound to the network thread's connection, and misreads a boundary that has a parameter after it.
class MultipartReader {
 public:
  struct Part {
    std::string name;
    std::optional<std::string> filename;
  };
  struct Callbacks {
    std::function<Result<>(const Part&)> on_part;
    std::function<Result<>(std::string_view)> on_data;  // of the part last announced
  };

  static Result<MultipartReader> create(std::string_view content_type, Callbacks callbacks);

  Result<> feed(std::string_view piece);
  Result<> finish() const;  // fails unless the closing boundary has come

 private:
  enum class Stage : std::uint8_t { preamble, part_head, part_data, done };

  MultipartReader(std::string_view boundary, Callbacks callbacks);

  // Each takes what it can from the front of `input`, and is true when its stage is over.
  Result<bool> read_data(std::string_view& input);
  Result<bool> read_head(std::string_view& input);

  std::string delimiter_;
  Callbacks callbacks_;
  Stage stage_ = Stage::preamble;
  std::string unread_ = "\r\n";  // so that the first boundary looks like the others
};

}  // namespace otium::http
