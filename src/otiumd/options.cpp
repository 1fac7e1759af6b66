#include "otiumd/options.h"

#include <getopt.h>

#include <array>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "config/backend_flags.h"

namespace otium::otiumd {
namespace {

constexpr std::array<option, 16> known_flags{{{"config", required_argument, nullptr, 'c'},
                                              {"data-dir", required_argument, nullptr, 'd'},
                                              {"listen", required_argument, nullptr, 'l'},
                                              {"backend", required_argument, nullptr, 'b'},
                                              {"model", required_argument, nullptr, 'm'},
                                              {"product", required_argument, nullptr, 'P'},
                                              {"reasoning-effort", required_argument, nullptr, 'r'},
                                              {"flex", no_argument, nullptr, 'f'},
                                              {"kind", required_argument, nullptr, 'K'},
                                              {"price", required_argument, nullptr, 'p'},
                                              {"batch-api", no_argument, nullptr, 'a'},
                                              {"to", required_argument, nullptr, 't'},
                                              {"without-keys", no_argument, nullptr, 'k'},
                                              {"help", no_argument, nullptr, 'h'},
                                              {"version", no_argument, nullptr, 'v'},
                                              {}}};

Failure wrong_call(std::string message) { return fail(Fault::invalid, "usage", std::move(message)); }

// `words` is what is left when the flags are taken out.
Result<Options> with_command(Options options, std::span<char*> words) {
  if (words.empty()) return wrong_call("name a command: serve, backup or copy");
  const std::string_view name = words[0];
  std::size_t expected_words = 1;
  if (name == "serve") {
    options.command = Command::serve;
    if (options.destination) return wrong_call("--to belongs to copy");
    if (options.kind && !options.backend) return wrong_call("--kind needs --backend");
  } else if (name == "backup") {
    options.command = Command::backup;
    if (words.size() < 2) return wrong_call("backup needs the folder to write: otiumd backup DEST");
    options.destination = words[expected_words++];
  } else if (name == "copy") {
    options.command = Command::copy;
    if (!options.destination) return wrong_call("copy needs --to postgresql://…");
  } else if (name != "help") {
    return wrong_call(fmt::format("`{}` is no command; they are serve, backup and copy", name));
  }
  if (words.size() > expected_words) return wrong_call(fmt::format("unexpected `{}`", words[expected_words]));
  return options;
}

}  // namespace

std::string_view usage() {
  return R"(otiumd runs LLM workflows over large batches.

Usage:
  otiumd serve [--listen HOST:PORT] [--model MODEL] [--backend URL [--kind KIND]] [--price IN,OUT]
  otiumd backup DEST [--without-keys]   copy a SQLite store, even while it is served, into a new folder
  otiumd copy --to postgresql://…       copy a stopped SQLite store into an empty PostgreSQL database
  otiumd --version

Flags:
  --config FILE        the YAML configuration; flags win over it
  --data-dir DIR       where the SQLite store and its keys are (default ./otium-data)
  --listen HOST:PORT   default 127.0.0.1:8420; port 0 picks a free one
  --model MODEL        PROVIDER/NAME, such as openai/gpt-6-luna; with --backend, that server's name for it
  --product PRODUCT=MODEL
                       the model of one product; may be repeated
  --backend URL        put every product on one model server or provider; `simulated` gives placeholders
  --kind KIND          what that server is, such as vllm or anthropic (default: it is recognised)
  --price IN,OUT       dollars a million tokens, for every product
  --batch-api          use the provider's Batch API: half the price, and up to a day's wait
  --flex               use the flex tier of OpenAI or Gemini: half the price, and slower calls
  --reasoning-effort LEVEL
                       for every product: none, minimal, low, medium, high, xhigh or max
  --without-keys       leave master.key and admin.key out of the backup

Environment:
  OTIUM_MASTER_KEY     32 bytes in base64, instead of master.key; required with PostgreSQL
  OTIUM_ADMIN_KEY      instead of admin.key; required with PostgreSQL
  OTIUM_LOG            debug, info (default), warn, error or off
)";
}

Result<Options> parse_options(std::span<char*> arguments) {
  Options options;
  while (true) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet
    switch (getopt_long(static_cast<int>(arguments.size()), arguments.data(), ":h", known_flags.data(),
                        nullptr)) {
      case 'c': options.config_file = optarg; break;
      case 'd': options.data_dir = optarg; break;
      case 'l': options.listen = optarg; break;
      case 'b': options.backend = optarg; break;
      case 'm': options.model = optarg; break;
      case 'P': options.products.emplace_back(optarg); break;
      case 'r': options.reasoning_effort = optarg; break;
      case 'f': options.flex = true; break;
      case 'K': options.kind = optarg; break;
      case 'p': options.price = optarg; break;
      case 'a': options.batch_api = true; break;
      case 't': options.destination = optarg; break;
      case 'k': options.without_keys = true; break;
      case 'h': return Options{.command = Command::help};
      case 'v': return Options{.command = Command::version};
      case ':': return wrong_call(fmt::format("{} needs a value", arguments[optind - 1]));
      case -1: return with_command(std::move(options), arguments.subspan(optind));
      default: return wrong_call(fmt::format("unknown flag {}", arguments[optind - 1]));
    }
  }
}

Result<config::Config> configure(const Options& options) {
  config::Config config;
  if (options.config_file)
    config = TRY(config::load(*options.config_file, options.command == Command::serve));
  config.data_dir = options.data_dir.value_or(config.data_dir);
  config.listen = options.listen.value_or(config.listen);
  if (options.backend == "") return wrong_call("--backend needs a value");
  TRY(config::use_backend(config, {.url = options.backend.value_or(""),
                                   .model = options.model.value_or(""),
                                   .products = options.products,
                                   .kind = options.kind.value_or(""),
                                   .price = options.price.value_or(""),
                                   .reasoning_effort = options.reasoning_effort.value_or(""),
                                   .batch_api = options.batch_api,
                                   .flex = options.flex,
                                   .may_ask_server = options.command == Command::serve}));
  return config;
}

}  // namespace otium::otiumd
