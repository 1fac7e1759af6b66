#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace otium::tables {

// Each call gives the next piece of a stream, of any size. An empty piece is the end.
using ByteSource = std::function<Result<std::string>()>;

// Each call takes the next piece of a stream.
using ByteSink = std::function<Result<>(std::string_view piece)>;

// A source of `text`, which must outlive it, in pieces of `piece_bytes`.
inline ByteSource bytes_of(std::string_view text, std::size_t piece_bytes = std::size_t{64} << 10) {
  return [text, piece_bytes]() mutable -> Result<std::string> {
    std::string piece(text.substr(0, piece_bytes));
    text.remove_prefix(piece.size());
    return piece;
  };
}

}  // namespace otium::tables
