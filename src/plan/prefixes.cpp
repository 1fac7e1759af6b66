#include "plan/prefixes.h"

#include <algorithm>
#include <array>

#include <boost/container_hash/hash.hpp>

#include "plan/logic.h"

namespace otium::plan {
namespace {

constexpr std::size_t shortest_stretch = 128;

// Of the fields of a request, a message or a part of one.
bool leads_to_text(std::string_view field) {
  return field == "content" || field == "messages" || field == "text" || field == "image_url" ||
         field == "url" || field == "file" || field == "file_data";
}

// Each `walk` returns false once the visitor has.
class PromptWalk {
 public:
  PromptWalk(const expr::Scope& scope, const std::function<bool(const PromptPiece&)>& visit)
      : scope_(scope), visit_(visit) {}

  bool walk(const Json& value, const expr::Path* source) const {
    if (value.is_string()) return visit_({value.text(), source});
    const auto walk_part = [&](const Json& part) { return walk(part, source); };
    if (!value.is_object()) return std::ranges::all_of(value.elements(), walk_part);
    return std::ranges::all_of(value.members(), [&](const Json::Member& member) {
      return !leads_to_text(member.first) || walk_part(member.second);
    });
  }

  // An ordinary line may have its fields in any order, and a model reads `instructions` first.
  bool walk_request(const Json& body) const {
    return std::ranges::all_of(std::array{"instructions", "messages", "prompt", "input"},
                               [&](const char* field) { return walk(body[field], nullptr); });
  }

  bool walk(const expr::Template& form) const {
    using Kind = expr::Template::Kind;
    expr::MissingValue missing;
    if (form.when && !expr::holds(*form.when, scope_, missing)) return !missing || visit_({});
    if (form.kind == Kind::constant) return walk(form.constant, nullptr);
    if (form.kind == Kind::value) return walk(form.text.bindings.front().path, /*keeps_type=*/true);
    return walk(form.text) && std::ranges::all_of(form.parts, [&](const expr::Template& part) {
             return (form.kind == Kind::object && !leads_to_text(part.key)) || walk(part);
           });
  }

 private:
  bool walk(const expr::Text& text) const {
    const auto walk_words = [&](std::string_view words) { return words.empty() || visit_({words}); };
    return walk_words(text.start) && std::ranges::all_of(text.bindings, [&](const expr::Binding& binding) {
             return walk(binding.path, /*keeps_type=*/false) && walk_words(binding.text_after);
           });
  }

  bool walk(const expr::Path& path, bool keeps_type) const {
    expr::MissingValue missing;
    if (path.is_asset_alone()) {
      const std::string* text = expr::find_asset_text(path, scope_, missing);
      return text ? visit_({*text, &path}) : visit_({.source = &path});
    }
    Json scratch;
    const Json* value = expr::find_value(path, scope_, scratch, missing);
    if (!value) return visit_({.source = &path});
    return keeps_type || value->is_string() ? walk(*value, &path) : visit_({value->dump(), &path});
  }

  const expr::Scope& scope_;
  const std::function<bool(const PromptPiece&)>& visit_;
};

// A piece is cut by its own offsets, so that equal starts are cut alike whatever follows them.
struct PrefixCutter {
  Prefixes prefixes;
  Prefix so_far;
  std::size_t varying_bytes = 0;

  bool operator()(const PromptPiece& piece) {
    if (!piece.text) return false;
    const std::string_view text = *piece.text;
    if (piece.source && (piece.source->root != expr::Root::asset || !piece.source->index.empty()))
      varying_bytes += text.size();
    for (std::size_t done = 0; done < text.size() && prefixes.size() < most_prefixes;) {
      const std::string_view stretch = text.substr(done, std::max(shortest_stretch, done / 8));
      boost::hash_combine(so_far.hash, std::hash<std::string_view>{}(stretch));
      so_far.bytes += stretch.size();
      done += stretch.size();
      if (so_far.bytes >= (prefixes.empty() ? 0 : prefixes.back().bytes) + shortest_stretch) {
        prefixes.reserve(most_prefixes / 4);
        prefixes.push_back(so_far);
      }
    }
    return prefixes.size() < most_prefixes;
  }
};

PrefixCutter cut_prompt(const Step& step, const expr::Scope& scope) {
  PrefixCutter cutter;
  walk_prompt(step, scope, std::ref(cutter));
  return cutter;
}

}  // namespace

std::size_t count_shared(const Prefixes& one, const Prefixes& other) {
  return static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
}

void walk_prompt(const Step& step, const expr::Scope& scope,
                 const std::function<bool(const PromptPiece&)>& visit) {
  if (step.endpoint == Endpoint::embeddings) return;
  if (step.kind == StepKind::passthrough) PromptWalk(scope, visit).walk_request(scope.input);
  if (step.kind == StepKind::model) PromptWalk(scope, visit).walk(step.logic->request);
}

Prefixes prefixes_of(const Step& step, const expr::Scope& scope) { return cut_prompt(step, scope).prefixes; }

Prefixes leading_prefixes(const Plan& plan, const expr::Scope& scope) {
  PrefixCutter best;
  for (const Step& step : plan.steps) {
    if (step.set_scope) continue;
    PrefixCutter cut = cut_prompt(step, scope);
    if (best.prefixes.empty() || cut.varying_bytes > best.varying_bytes) best = std::move(cut);
  }
  return std::move(best.prefixes);
}

}  // namespace otium::plan
