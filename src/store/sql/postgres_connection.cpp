#include "store/sql/postgres_connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>

#include "base/crypto.h"
#include "base/text.h"

namespace otium::store {
namespace {

constexpr int binary_format = 1;
constexpr Duration plan_lifetime = 1s;

// Values of SQLSTATE.
constexpr std::string_view read_only_state = "25006";
constexpr std::string_view disk_full_state = "53100";

// Every statement is written to follow an index in nested loops, as SQLite runs it. Tables here grow a
// thousandfold between two runs of ANALYZE, and a plan chosen by their size would then read them whole.
constexpr const char* session_settings = R"(
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET enable_hashjoin = off;
    SET enable_mergejoin = off;
    SET enable_material = off;
    SET jit = off;
    SET client_min_messages = error;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off')";

// Parameters as libpq takes them. It borrows their bytes.
struct ParameterArrays {
  explicit ParameterArrays(std::span<const binary::Parameter> parameters)
      : count(static_cast<int>(parameters.size())), formats(parameters.size(), binary_format) {
    for (const binary::Parameter& parameter : parameters) {
      types.push_back(static_cast<Oid>(parameter.type));
      starts.push_back(parameter.type == binary::Type::null ? nullptr : parameter.encoded.data());
      lengths.push_back(static_cast<int>(parameter.encoded.size()));
    }
  }

  int count;
  std::vector<Oid> types;
  std::vector<const char*> starts;
  std::vector<int> lengths;
  std::vector<int> formats;
};

class PostgresRow final : public Row {
 public:
  PostgresRow(const PGresult* reply, int row) : reply_(reply), row_(row) {}

 private:
  bool is_null(int column) const override { return PQgetisnull(reply_, row_, column) == 1; }
  std::int64_t integer(int column) const override {
    return binary::decode_integer(binary::Type{PQftype(reply_, column)}, bytes(column));
  }
  std::string_view bytes(int column) const override {
    return {PQgetvalue(reply_, row_, column), static_cast<std::size_t>(PQgetlength(reply_, row_, column))};
  }

  const PGresult* reply_;
  int row_;
};

// Rows as one array for each column, so that a single statement takes them all.
struct ColumnArrays {
  ColumnArrays(std::span<const std::string_view> columns, std::span<const Value> cells) {
    std::vector<std::string> placeholders;
    std::vector<std::string_view> names;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      binary::Parameter array = binary::encode_column(cells, columns.size(), column);
      values.push_back(array.type == binary::Type::null ? "NULL" : fmt::format("given.{}", columns[column]));
      if (array.type == binary::Type::null) continue;
      parameters.push_back(std::move(array));
      placeholders.push_back(fmt::format("${}", parameters.size()));
      names.push_back(columns[column]);
    }
    source = fmt::format("unnest({}) WITH ORDINALITY AS given ({}, ordinality)",
                         fmt::join(placeholders, ", "), fmt::join(names, ", "));
  }

  std::vector<binary::Parameter> parameters;
  std::string source;               // for FROM
  std::vector<std::string> values;  // of each column, read from the source
};

// Keeps only the first line of the message, since the details that follow may quote a row.
Error postgres_error(std::string_view state, std::string_view message) {
  if (state == disk_full_state)
    return {Fault::unavailable, "disk_full", "the database's disk is full; work goes on when there is room"};
  // The classes of SQLSTATE that trying again can cure: a lost connection, a read-only or timed-out
  // transaction, a deadlock, a lack of resources, a lock time-out, a shutdown and an I/O error.
  constexpr std::array<std::string_view, 7> transient{"08", "25", "40", "53", "55", "57", "58"};
  const bool is_transient = state.empty() || std::ranges::contains(transient, state.substr(0, 2));
  return {is_transient ? Fault::unavailable : Fault::internal,
          is_transient ? "store_unavailable" : "store_error",
          fmt::format("PostgreSQL: {}", trim(message.substr(0, message.find('\n'))))};
}

}  // namespace

void PostgresConnection::Close::operator()(pg_conn* handle) const { PQfinish(handle); }
void PostgresConnection::Close::operator()(pg_result* reply) const { PQclear(reply); }

PostgresConnection::PostgresConnection(const std::string& url) : handle_(connect(url, "any")) {
  if (PQstatus(handle_.get()) != CONNECTION_OK)
    throw Abort{postgres_error("", PQerrorMessage(handle_.get()))};
  const Reply read_only = checked(PQexec(handle_.get(), "SHOW transaction_read_only"));
  if (std::string_view(PQgetvalue(read_only.get(), 0, 0)) == "on") {
    auto writable = connect(url, "read-write");
    is_read_only_ = PQstatus(writable.get()) != CONNECTION_OK;  // reads can still be served
    if (!is_read_only_) handle_ = std::move(writable);
  }
  PQsetNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);  // the default writes to our log
  run_script(session_settings);
}

std::unique_ptr<pg_conn, PostgresConnection::Close> PostgresConnection::connect(const std::string& url,
                                                                                const char* target_session) {
  // The URL overrides what stands before it. The time-outs notice a server that vanished without a word.
  const std::array<std::pair<const char*, const char*>, 8> options{{{"application_name", "otiumd"},
                                                                    {"connect_timeout", "5"},
                                                                    {"keepalives_idle", "5"},
                                                                    {"keepalives_interval", "2"},
                                                                    {"tcp_user_timeout", "15000"},
                                                                    {"target_session_attrs", target_session},
                                                                    {"dbname", url.c_str()},
                                                                    {"client_encoding", "UTF8"}}};
  std::array<const char*, options.size() + 1> names{};
  std::array<const char*, options.size() + 1> values{};
  std::ranges::transform(options, names.begin(), [](auto option) { return option.first; });
  std::ranges::transform(options, values.begin(), [](auto option) { return option.second; });
  return std::unique_ptr<pg_conn, Close>(PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/1));
}

bool PostgresConnection::is_well_formed(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  return options != nullptr;
}

PostgresConnection::Reply PostgresConnection::checked(pg_result* reply) {
  Reply owned(reply);
  if (PQresultStatus(reply) == PGRES_COMMAND_OK || PQresultStatus(reply) == PGRES_TUPLES_OK) return owned;
  const char* state = PQresultErrorField(reply, PG_DIAG_SQLSTATE);
  if (state != nullptr && state == read_only_state) is_read_only_ = true;
  throw Abort{postgres_error(state ? state : "", PQerrorMessage(handle_.get()))};
}

const std::string& PostgresConnection::prepare(std::string_view statement,
                                               std::span<const binary::Parameter> parameters) {
  std::vector<Oid> types;
  for (const binary::Parameter& parameter : parameters) types.push_back(static_cast<Oid>(parameter.type));
  std::string key(statement);
  key.append(reinterpret_cast<const char*>(types.data()), types.size() * sizeof(Oid));
  if (const auto known = statement_names_.find(key); known != statement_names_.end()) return known->second;

  std::string name = fmt::format("s{}", statement_names_.size());
  checked(PQprepare(handle_.get(), name.c_str(), std::string(statement).c_str(),
                    static_cast<int>(types.size()), types.data()));
  return statement_names_.emplace(std::move(key), std::move(name)).first->second;
}

PostgresConnection::Reply PostgresConnection::send(std::string_view statement,
                                                   std::span<const binary::Parameter> parameters) {
  const ParameterArrays given(parameters);
  return checked(PQexecPrepared(handle_.get(), prepare(statement, parameters).c_str(), given.count,
                                given.starts.data(), given.lengths.data(), given.formats.data(),
                                binary_format));
}

std::int64_t PostgresConnection::run(std::string_view statement, std::span<const Value> values,
                                     const RowReader& reader) {
  std::vector<binary::Parameter> parameters(values.size());
  std::ranges::transform(values, parameters.begin(), binary::encode);
  const Reply reply = send(statement, parameters);
  for (int index = 0; reader && index < PQntuples(reply.get()); ++index) {
    PostgresRow row(reply.get(), index);
    reader(row);
  }
  return parse_integer(PQcmdTuples(reply.get())).value_or(0);
}

void PostgresConnection::insert_rows(std::string_view table, std::span<const std::string_view> columns,
                                     std::span<const Value> cells) {
  if (cells.empty()) return;
  const ColumnArrays arrays(columns, cells);
  send(fmt::format("INSERT INTO {} ({}) SELECT {} FROM {}", table, fmt::join(columns, ", "),
                   fmt::join(arrays.values, ", "), arrays.source),
       arrays.parameters);
}

// DISTINCT ON lets the last of several changes to one row count, as it would if they ran one by one.
//
// It is planned afresh each time. A plan that was kept from when the table had one row would read the whole
// table, and go through the changes once for each of its rows.
void PostgresConnection::update_rows(std::string_view table, std::span<const std::string_view> columns,
                                     std::span<const Value> cells) {
  if (cells.empty()) return;
  const ColumnArrays arrays(columns, cells);
  const std::string statement = fmt::format(
      "UPDATE {0} SET ({1}) = ROW({2}) "
      "FROM (SELECT DISTINCT ON ({3}) * FROM {4} ORDER BY {3}, ordinality DESC) AS given "
      "WHERE {0}.{3} = given.{3}",
      table, fmt::join(columns.subspan(1), ", "), fmt::join(std::span(arrays.values).subspan(1), ", "),
      columns[0], arrays.source);
  const ParameterArrays given(arrays.parameters);
  checked(PQexecParams(handle_.get(), statement.c_str(), given.count, given.types.data(), given.starts.data(),
                       given.lengths.data(), given.formats.data(), binary_format));
}

void PostgresConnection::lock(std::string_view name, std::int64_t id) {
  execute("SELECT pg_advisory_xact_lock($1)", {stable_hash(name) + static_cast<std::uint64_t>(id)});
}

void PostgresConnection::run_script(const std::string& script) {
  checked(PQexec(handle_.get(), script.c_str()));
}

// Drops the cached query plans every `plan_lifetime`, since one that was made for a table of ten rows may
// take quadratic time once the table has a million.
void PostgresConnection::begin(const std::string& script) {
  const auto now = std::chrono::steady_clock::now();
  if (now - planned_at_ < plan_lifetime) return run_script(script);
  planned_at_ = now;
  run_script(script + "; DISCARD PLANS");
}

void PostgresConnection::roll_back() noexcept {
  if (PQtransactionStatus(handle_.get()) != PQTRANS_IDLE) PQclear(PQexec(handle_.get(), "ROLLBACK"));
}

// A server says nothing to an idle connection, except that it is closing it. A read-only connection may stay
// so after the database has recovered, so it is never used again.
bool PostgresConnection::is_usable() const {
  pollfd socket{.fd = PQsocket(handle_.get()), .events = POLLIN};
  return !is_read_only_ && PQtransactionStatus(handle_.get()) == PQTRANS_IDLE && poll(&socket, 1, 0) == 0;
}

}  // namespace otium::store
