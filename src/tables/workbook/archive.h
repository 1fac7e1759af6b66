#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "tables/file.h"

struct zip;
struct XML_ParserStruct;

// A workbook's container: a ZIP archive of XML documents.
namespace otium::tables {

// An archive is refused if it expands past the first, or past the second and to so many times its size.
inline constexpr std::uint64_t max_expanded_bytes = std::uint64_t{2} << 30;
inline constexpr std::uint64_t always_expanded_bytes = std::uint64_t{32} << 20;
inline constexpr std::uint64_t max_expansion = 200;

class Archive {
 public:
  static Result<std::shared_ptr<Archive>> open(const ByteSource& source, const std::string& file_name);

  bool has(const std::string& part) const;
  Result<ByteSource> read(const std::string& part) const;  // the archive must outlive it

  Failure refuse(std::string_view why) const;  // "NAME WHY"
  Failure damaged(std::string_view cause) const;

 private:
  Archive(File file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}
  Result<> check_size() const;

  File file_;
  std::string name_;
  std::shared_ptr<zip> zip_;
};

// Is shown a document's elements. Names come without their prefix.
class XmlListener {
 public:
  struct Attributes {
    const char** pairs;
    std::string_view operator[](std::string_view name) const;  // empty when absent
    bool is_set(std::string_view name) const { return (*this)[name] == "1" || (*this)[name] == "true"; }
  };

  virtual void open(std::string_view element, Attributes attributes) = 0;
  virtual void close(std::string_view /*element*/) {}
  virtual void add_text(std::string_view /*text*/) {}

 protected:
  ~XmlListener() = default;
};

// Parses one document of an archive, a piece at a time. Both must outlive it.
class XmlReader {
 public:
  XmlReader(const Archive& archive, std::string part, XmlListener& listener);
  XmlReader(const XmlReader&) = delete;
  XmlReader& operator=(const XmlReader&) = delete;

  Result<bool> read_piece();  // false once the document has ended
  Result<> read_rest();

 private:
  const Archive& archive_;
  std::string part_;
  XmlListener& listener_;
  ByteSource source_;
  std::shared_ptr<XML_ParserStruct> parser_;
  int depth_ = 0;
  std::size_t bytes_in_tag_ = 0;  // since the parser last had something to show
  bool has_ended_ = false;
};

}  // namespace otium::tables
