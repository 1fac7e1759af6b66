#include "estimate/guess.h"

#include <algorithm>

#include "estimate/tokens.h"

namespace otium::estimate {
namespace {

constexpr std::int64_t tokens_of_asset = 500;
constexpr std::int64_t tokens_of_item_text = 150;
constexpr std::int64_t tokens_of_gathered_outputs = 4000;
constexpr std::size_t elements_of_item = 100;
constexpr std::size_t elements_of_set = 1000;
constexpr std::int64_t tokens_of_word = 5;
constexpr std::int64_t tokens_of_answer = 256;
constexpr std::int64_t most_guessed_prompt = 100'000'000;  // keeps a long chain of lists from overflow
constexpr std::int64_t most_guessed_answer = 1024;         // a generous max_tokens is rarely used up

// The length of the value as JSON, in which an attachment counts as a text with as many tokens.
std::int64_t constant_bytes(const Json& value) {
  if (const std::optional<std::int64_t> tokens = attachment_tokens(value)) return *tokens * bytes_per_token;
  if (value.elements().empty() && value.members().empty()) return std::ssize(value.dump());
  std::int64_t bytes = 1;
  for (const Json& element : value.elements()) bytes += constant_bytes(element) + 1;
  for (const auto& [key, member] : value.members())
    bytes += std::ssize(Json(key).dump()) + constant_bytes(member) + 2;
  return bytes;
}

bool is_attachment(const expr::Template& form) {
  const auto type = std::ranges::find(form.parts, "type", &expr::Template::key);
  return type != form.parts.end() && is_attachment_type(type->constant.text());
}

struct PromptGuesser {
  const plan::Logic& logic;
  std::span<const plan::Step> earlier;
  std::optional<std::int64_t> value_tokens;

  std::int64_t tokens_of(const expr::Path& path) const {
    switch (path.root) {
      case expr::Root::asset: return tokens_of_asset;
      case expr::Root::step_output: {
        const plan::Step& read = earlier[path.step];
        const std::int64_t answer =
            read.kind == plan::StepKind::model ? read.estimate.tokens_out : tokens_of_item_text;
        const bool reads_all = path.fields().empty() || path.fields().front().is_every;
        return answer * (reads_all && read.gives_list() ? read.max_tasks : 1);
      }
      case expr::Root::each_value: {
        if (path.segments[1].name != "value") return tokens_of_word;
        if (value_tokens) return *value_tokens;
        const plan::List& list = logic.list.value();
        return (list.split ? text_tokens(list.split->bytes) : tokens_of_item_text) *
               static_cast<std::int64_t>(std::max<std::size_t>(list.chunk, 1));
      }
      case expr::Root::input:
        if (path.segments[0].name == "input") return tokens_of_item_text;
        return path.segments[1].name == "nodes" ? tokens_of_gathered_outputs : tokens_of_word;
      default: return tokens_of_word;
    }
  }

  std::int64_t bytes_of(const expr::Template& form) const {
    if (is_attachment(form)) return tokens_of_image * bytes_per_token;
    const bool is_constant = form.kind == expr::Template::Kind::constant;
    std::int64_t bytes = is_constant ? constant_bytes(form.constant) : std::ssize(form.text.start);
    for (const expr::Binding& binding : form.text.bindings) {
      bytes += tokens_of(binding.path) * bytes_per_token + std::ssize(binding.text_after);
    }
    for (const expr::Template& part : form.parts) bytes += bytes_of(part);
    return std::min(bytes, most_guessed_prompt * bytes_per_token);
  }
};

}  // namespace

std::int64_t guess_tokens_in(const plan::Logic& logic, std::span<const plan::Step> earlier,
                             std::optional<std::int64_t> value_tokens) {
  return PromptGuesser{logic, earlier, value_tokens}.bytes_of(logic.request) / bytes_per_token + 1;
}

std::size_t guess_length_to_reduce(const plan::Step& step, const plan::List& list,
                                   std::span<const plan::Step> earlier) {
  const bool reads_list_step =
      list.path.root == expr::Root::step_output && earlier[list.path.step].gives_list();
  if (reads_list_step) return static_cast<std::size_t>(earlier[list.path.step].max_tasks);
  return step.set_scope ? elements_of_set : elements_of_item;
}

std::int64_t guess_tokens_out(const plan::Logic& logic) {
  std::optional<std::int64_t> limit;
  for (const expr::Template& field : logic.request.parts) {
    if (field.key == "max_tokens" || field.key == "max_completion_tokens") limit = field.constant.integer();
  }
  if (limit && *limit < 1) limit.reset();
  if (logic.find_validator<plan::IsOneOf>()) return std::min(tokens_of_word, limit.value_or(tokens_of_word));
  return std::min(limit.value_or(tokens_of_answer), most_guessed_answer);
}

}  // namespace otium::estimate
