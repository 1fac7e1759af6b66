#include "backend/vectors.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/crypto.h"
#include "base/json.h"

namespace otium::backend {
namespace {

// Empty unless all its numbers are finite.
std::vector<float> numbers_of(const Json& embedding) {
  const std::string bytes = from_base64(embedding.text()).value_or("");
  std::vector<float> numbers(bytes.size() / sizeof(float));
  bytes.copy(reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(float));
  for (const Json& number : embedding.elements())
    numbers.push_back(static_cast<float>(number.real().value_or(NAN)));
  if (!std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); })) numbers.clear();
  return numbers;
}

std::string pack(std::span<const float> numbers) {
  float largest = 0;
  for (const float number : numbers) largest = std::max(largest, std::abs(number));
  std::string bytes;
  for (const float number : numbers)
    bytes += static_cast<char>(largest > 0 ? std::lround(number / largest * 127) : 0);
  return to_base64(bytes);
}

std::optional<std::string> text_of(const Json& embedding, VectorForm form) {
  const std::vector<float> numbers = numbers_of(embedding);
  if (numbers.empty()) return std::nullopt;
  if (form == VectorForm::packed) return Json(pack(numbers)).dump();
  return embedding.is_array() ? embedding.dump() : Json(Json::Array(numbers.begin(), numbers.end())).dump();
}

}  // namespace

std::optional<std::vector<core::Answer>> split_vectors(const core::Answer& whole,
                                                       std::span<const std::size_t> text_bytes,
                                                       VectorForm form) {
  const Json reply = parse_json(whole.response).value_or(Json());
  const Json::Array& data = reply["data"].elements();
  if (data.size() != text_bytes.size()) return std::nullopt;
  std::vector<core::Answer> answers(data.size());
  for (std::size_t place = 0; place < data.size(); ++place) {
    const auto index = static_cast<std::size_t>(data[place]["index"].integer().value_or(place));
    std::optional<std::string> text = text_of(data[place]["embedding"], form);
    if (!text || index >= answers.size() || !answers[index].text.empty()) return std::nullopt;
    answers[index] = {.text = *std::move(text),
                      .model = whole.model,
                      .names_model = whole.names_model,
                      .answerer = whole.answerer,
                      .tariff = whole.tariff};
  }

  // Each takes its share of what is left, so that the shares add up.
  std::int64_t tokens = whole.usage.input_tokens;
  auto bytes =
      static_cast<std::int64_t>(std::reduce(text_bytes.begin(), text_bytes.end(), text_bytes.size()));
  for (std::size_t index = 0; index < answers.size(); ++index) {
    const auto own = static_cast<std::int64_t>(text_bytes[index]) + 1;
    answers[index].usage = {.input_tokens = tokens * own / bytes, .estimated = whole.usage.estimated};
    tokens -= answers[index].usage.input_tokens;
    bytes -= own;
  }
  return answers;
}

std::vector<float> unpack_vector(std::string_view packed) {
  std::vector<float> numbers;
  for (const char byte : from_base64(packed).value_or("")) numbers.push_back(static_cast<signed char>(byte));
  return numbers;
}

}  // namespace otium::backend
