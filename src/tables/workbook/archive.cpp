#include "tables/workbook/archive.h"

#include <expat.h>
#include <zip.h>

#include <fmt/core.h>

#include "base/text.h"
#include "tables/line_splitter.h"

namespace otium::tables {
namespace {

constexpr int deepest_element = 64;

std::string_view without_prefix(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace

Failure Archive::refuse(std::string_view why) const {
  return fail(Fault::invalid, "invalid_table", fmt::format("{} {}", name_, why));
}

Failure Archive::damaged(std::string_view cause) const {
  return refuse(fmt::format("is damaged or cut off ({}); save it again", excerpt(cause)));
}

Result<std::shared_ptr<Archive>> Archive::open(const ByteSource& source, const std::string& file_name) {
  File copy = TRY(File::copy_of(source));
  std::shared_ptr<Archive> archive(new Archive(std::move(copy), file_name));
  zip_t* opened = zip_open(archive->file_.path_while_open().c_str(), ZIP_RDONLY, nullptr);
  if (opened == nullptr) return archive->damaged("its archive has no list of contents");
  archive->zip_.reset(opened, zip_discard);
  TRY(archive->check_size());
  return archive;
}

// By the sizes that it declares, which `read` holds it to.
Result<> Archive::check_size() const {
  double packed = 0;
  double expanded = 0;
  for (zip_int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
    zip_stat_t entry{};
    if (zip_stat_index(zip_.get(), static_cast<zip_uint64_t>(index), 0, &entry) != 0)
      return damaged(zip_strerror(zip_.get()));
    packed += static_cast<double>(entry.comp_size);
    expanded += static_cast<double>(entry.size);
  }
  if (expanded <= always_expanded_bytes ||
      (expanded <= max_expanded_bytes && expanded <= packed * max_expansion))
    return {};
  return fail(Fault::too_large, "table_too_large",
              fmt::format("{} would expand past the limit of {}, or of {} times its size; save its sheet as "
                          "\"CSV UTF-8\"",
                          name_, format_bytes(max_expanded_bytes), max_expansion));
}

bool Archive::has(const std::string& part) const {
  return zip_name_locate(zip_.get(), part.c_str(), ZIP_FL_NOCASE) >= 0;
}

Result<ByteSource> Archive::read(const std::string& part) const {
  zip_stat_t entry{};
  if (zip_stat(zip_.get(), part.c_str(), ZIP_FL_NOCASE, &entry) != 0) return damaged("it lacks " + part);
  zip_file_t* opened = zip_fopen_index(zip_.get(), entry.index, 0);
  if (opened == nullptr) return damaged(zip_strerror(zip_.get()));
  return [this, file = std::shared_ptr<zip_file_t>(opened, zip_fclose),
          left = entry.size]() mutable -> Result<std::string> {
    std::string piece(std::size_t{64} << 10, '\0');
    const zip_int64_t bytes = zip_fread(file.get(), piece.data(), piece.size());
    if (bytes < 0) return damaged(zip_file_strerror(file.get()));
    piece.resize(static_cast<std::size_t>(bytes));
    if (piece.size() > left) return damaged("it expands past the size that it declares");
    left -= piece.size();
    return piece;
  };
}

std::string_view XmlListener::Attributes::operator[](std::string_view name) const {
  for (const char** pair = pairs; *pair != nullptr; pair += 2) {
    if (without_prefix(pair[0]) == name) return pair[1];
  }
  return {};
}

XmlReader::XmlReader(const Archive& archive, std::string part, XmlListener& listener)
    : archive_(archive),
      part_(std::move(part)),
      listener_(listener),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  static constexpr auto reader = [](void* data) -> XmlReader& {
    auto& self = *static_cast<XmlReader*>(data);
    self.bytes_in_tag_ = 0;
    return self;
  };
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(
      parser_.get(),
      [](void* data, const char* name, const char** attributes) {
        if (++reader(data).depth_ > deepest_element) XML_StopParser(reader(data).parser_.get(), XML_FALSE);
        reader(data).listener_.open(without_prefix(name), {attributes});
      },
      [](void* data, const char* name) {
        --reader(data).depth_;
        reader(data).listener_.close(without_prefix(name));
      });
  XML_SetCharacterDataHandler(parser_.get(), [](void* data, const char* text, int bytes) {
    reader(data).listener_.add_text({text, static_cast<std::size_t>(bytes)});
  });
  // No workbook has a document type, and one could define entities that expand without bound.
  XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* data, const char*, const char*, const char*, int) {
    XML_StopParser(reader(data).parser_.get(), XML_FALSE);
  });
}

Result<bool> XmlReader::read_piece() {
  if (has_ended_) return false;
  if (!source_) source_ = TRY(archive_.read(part_));
  const std::string piece = TRY(source_());
  has_ended_ = piece.empty();
  bytes_in_tag_ += piece.size();
  if (XML_Parse(parser_.get(), piece.data(), static_cast<int>(piece.size()), has_ended_ ? 1 : 0) !=
      XML_STATUS_OK)
    return archive_.damaged(fmt::format("{}: {}", part_, XML_ErrorString(XML_GetErrorCode(parser_.get()))));
  // The parser keeps a tag in memory until it ends.
  if (bytes_in_tag_ > max_line_bytes) return archive_.damaged(part_ + " has a tag without an end");
  return true;
}

Result<> XmlReader::read_rest() {
  while (TRY(read_piece())) {
  }
  return {};
}

}  // namespace otium::tables
