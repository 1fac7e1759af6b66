#include "service/submit/batches.h"

#include <algorithm>
#include <array>

#include "api/guards.h"
#include "api/lists.h"
#include "api/routes.h"
#include "base/text.h"
#include "service/refusals.h"
#include "wire/prices.h"
#include "wire/values.h"

namespace otium::api {
namespace {

std::string_view batch_status(const service::Batch& batch) {
  constexpr std::array while_checked{"validating", "failed", "cancelled"};  // as in store::TableCheck::State
  if (batch.check) return while_checked.at(static_cast<std::size_t>(*batch.check));
  const store::RunSet& set = batch.row;
  if (!set.ended_at) return set.cancelled_at ? "cancelling" : "in_progress";
  if (set.status == core::RunStatus::cancelled) return "cancelled";
  return set.status == core::RunStatus::expired ? "expired" : "completed";
}

Json describe_usage(const core::Usage& total) {
  return Json::object(
      {{"input_tokens", total.input_tokens},
       {"input_tokens_details", Json::object({{"cached_tokens", total.cached_tokens}})},
       {"output_tokens", total.output_tokens},
       {"output_tokens_details", Json::object({{"reasoning_tokens", total.reasoning_tokens}})},
       {"total_tokens", total.input_tokens + total.output_tokens}});
}

Json describe_batch(const service::Batch& batch, const PublicIds& ids) {
  const store::RunSet& set = batch.row;
  const std::string_view status = batch_status(batch);
  const auto time = [](const std::optional<Instant>& at) { return at ? Json(unix_seconds(*at)) : Json(); };
  const auto ended_as = [&](std::string_view ending) {
    return status == ending ? time(set.ended_at) : Json();
  };
  const std::int64_t completed = batch.runs.with(core::RunStatus::succeeded);
  return Json::object(
      {{"id", ids.encode(IdKind::batch, set.id)},
       {"object", "batch"},
       {"run_set_id", ids.encode(IdKind::run_set, set.id)},
       {"has_run_set", !batch.check},
       {"endpoint", set.endpoint},
       {"input_file_id", wire::id_or_null(ids, IdKind::file, set.input_file)},
       {"completion_window", set.completion_window},
       {"status", status},
       {"errors",
        batch.errors.is_null() ? Json() : Json::object({{"object", "list"}, {"data", batch.errors}})},
       {"output_file_id", wire::id_or_null(ids, IdKind::file, set.output_file)},
       {"error_file_id", wire::id_or_null(ids, IdKind::file, set.error_file)},
       {"created_at", time(set.created_at)},
       {"in_progress_at", time(set.created_at)},
       {"expires_at", time(set.expires_at)},
       {"finalizing_at", ended_as("completed")},
       {"completed_at", ended_as("completed")},
       {"failed_at", ended_as("failed")},
       {"expired_at", ended_as("expired")},
       {"cancelling_at", time(set.cancelled_at)},
       {"cancelled_at", ended_as("cancelled")},
       {"request_counts",
        Json::object(
            {{"total", set.total}, {"completed", completed}, {"failed", batch.runs.ended() - completed}})},
       {"model", batch.model},
       {"usage", describe_usage(batch.usage)},
       {"metadata", batch.metadata}});
}

Result<Json> batch_metadata(const Json& metadata) {
  const auto fits = [](const Json::Member& pair) {
    return count_characters(pair.first) <= 64 && pair.second.is_string() &&
           count_characters(pair.second.text()) <= 512;
  };
  const Json::Object& pairs = metadata.members();
  if (metadata.is_null() ||
      (metadata.is_object() && pairs.size() <= 16 && std::ranges::all_of(pairs, fits))) {
    return metadata;
  }
  return fail(
      Fault::invalid, "invalid_parameter",
      "`metadata` must be at most 16 pairs of strings, with keys of at most 64 characters and values of "
      "at most 512.",
      "metadata");
}

Result<std::optional<Duration>> output_lifetime(const Json& expiry) {
  if (expiry.is_null()) return std::nullopt;
  const std::int64_t seconds = expiry["seconds"].integer().value_or(0);
  if (expiry["anchor"].text() == "created_at" && seconds >= 3600 && seconds <= 2'592'000) {
    return std::chrono::seconds(seconds);
  }
  return fail(Fault::invalid, "invalid_parameter",
              "`output_expires_after` takes the anchor `created_at` and from 3600 to 2592000 seconds.",
              "output_expires_after");
}

Result<std::optional<service::TableRequest>> table_request(const Json& body) {
  const auto invalid = [](const std::string& name, const std::string& rule) {
    return fail(Fault::invalid, "invalid_parameter", "`" + name + "` " + rule, name);
  };
  const std::optional<std::string> workflow = TRY(optional_text(body, "workflow"));
  for (const char* name : {"id_column", "sheet", "decimal", "dates", "sample"}) {
    if (!workflow && !body[name].is_null())
      return invalid(name, "is for a table, so name its `workflow` too.");
  }
  if (!workflow) return std::nullopt;
  service::TableRequest table{.workflow = *workflow, .sample = body["sample"].integer()};
  table.id_column = TRY(optional_text(body, "id_column")).value_or("");
  table.sheet = TRY(optional_text(body, "sheet")).value_or("");
  const auto mark = tables::parse_decimal_mark(TRY(optional_text(body, "decimal")).value_or(""));
  const auto order = tables::parse_date_order(TRY(optional_text(body, "dates")).value_or(""));
  if (!mark) return invalid("decimal", "must be point or comma.");
  if (!order) return invalid("dates", "must be day-first or month-first.");
  if (!body["sample"].is_null() && table.sample.value_or(0) < 1)
    return invalid("sample", "must be a number of rows.");
  table.conventions = {*mark, *order};
  return table;
}

Json describe_conversion(const tables::ConversionReport& report) {
  const auto list = [](const std::vector<std::string>& texts) {
    return Json::Array(texts.begin(), texts.end());
  };
  return Json::object({{"name", report.file.name},
                       {"columns", list(report.file.columns)},
                       {"matches", report.file.matches},
                       {"notes", list(report.file.notes)},
                       {"warnings", list(report.warnings)}});
}

Result<service::BatchRequest> batch_request(const Request& request) {
  const Json body = TRY(request.json());
  TRY(allow_only(body, {"input_file_id", "endpoint", "completion_window", "metadata", "output_expires_after",
                        "reuse", "shortcuts", "max_cost_usd", "expected", "workflow", "id_column", "sheet",
                        "decimal", "dates", "sample"}));
  const auto file = request.ids().decode(IdKind::file, TRY(required_text(body, "input_file_id")));
  if (!file) return service::no_such(IdKind::file);

  service::BatchRequest batch{.input_file = *file};
  batch.endpoint = TRY(optional_text(body, "endpoint")).value_or("/v1/chat/completions");
  TRY(service::check_label("endpoint", batch.endpoint, 100));
  batch.completion_window = TRY(optional_text(body, "completion_window")).value_or("");
  batch.metadata = TRY(batch_metadata(body["metadata"]));
  batch.output_lifetime = TRY(output_lifetime(body["output_expires_after"]));
  batch.reuse = TRY(optional_flag(body, "reuse")).value_or(false);
  batch.takes_shortcuts = TRY(optional_flag(body, "shortcuts")).value_or(true);
  batch.max_cost = TRY(optional_dollars(body, "max_cost_usd"));
  batch.table = TRY(table_request(body));
  batch.expected = TRY(expected_versions(body));
  if (const auto key = request.header("idempotency-key"); key && !key->empty()) batch.idempotency_key = *key;
  batch.is_retry = parse_integer(request.header("x-stainless-retry-count").value_or("")).value_or(0) > 0;
  return batch;
}

Result<Response> create_batch(const Request& request) {
  const service::BatchRequest batch = TRY(batch_request(request));
  const auto created = TRY(service::create_batch(request.context, request.account, batch));
  return respond(describe_batch(created, request.ids()));
}

Result<Response> estimate_batch(const Request& request) {
  const service::BatchRequest batch = TRY(batch_request(request));
  const service::SetEstimate found = TRY(service::estimate_batch(request.context, request.account, batch));
  Json answer = estimate::to_json(found.totals);
  answer.set("errors", found.input_errors.to_json()).set("completion_window", found.completion_window);
  answer.set("workflow", found.workflow).set("workflow_version", found.workflow_version);
  answer.set("table", found.table ? describe_conversion(*found.table) : Json());
  answer.set("prices", wire::serialize_plan_prices(*found.plan, found.prices));
  answer.set("reservation_usd", found.reservation.to_json());
  return respond(answer.set("asset_version", found.asset_version));
}

Result<Response> list_batches(const Request& request) {
  const service::Page page = TRY(request.page(IdKind::batch, 20, 100));
  const auto batches = TRY(service::list_batches(request.context, request.account, page));
  return respond(describe_list(batches, describe_batch, request.ids()));
}

Result<Response> get_batch(const Request& request) {
  const Id batch = TRY(request.id(IdKind::batch));
  const auto found = TRY(service::get_batch(request.context, request.account, batch));
  return respond(describe_batch(found, request.ids()));
}

Result<Response> cancel_batch(const Request& request) {
  const Id batch = TRY(request.id(IdKind::batch));
  const auto cancelled = TRY(service::cancel_batch(request.context, request.account, batch));
  return respond(describe_batch(cancelled, request.ids()));
}

}  // namespace

void add_batch_routes(Router& router) {
  router.add("POST", "/v1/batches", create_batch, heavy_route);
  router.add("POST", "/v1/batches/estimate", estimate_batch, heavy_route);
  router.add("GET", "/v1/batches", list_batches);
  router.add("GET", "/v1/batches/{id}", get_batch);
  router.add("POST", "/v1/batches/{id}/cancel", cancel_batch);
}

}  // namespace otium::api
