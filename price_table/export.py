"""Exports the price table of the installed genai-prices package as the definitions of config/prices/price_data.h.

The JSON of a provider is {fallback_providers: [ID], models: [{match: CLAUSE, periods: [PERIOD]}]}.

CLAUSE  {OPERATION: OPERAND}, to be applied to a model's name in lower case.
PERIOD  {start_date, standard: RATES, batch: RATES, flex: RATES, batch_factor}, oldest first. A key is absent if
        the package has no value for it. A model whose period has no `standard` is unpriced.
RATES   [[min_prompt_tokens, input, output, cached_input, cache_write]], in nano-dollars per million tokens.
"""

import argparse
import dataclasses
import json
import math
import re
from datetime import UTC, date, datetime, time
from decimal import Decimal
from importlib import metadata
from pathlib import Path
from typing import Any

from genai_prices import types
from genai_prices.data import providers

type Rates = list[list[int]]

# Most servers under these hosts are their customers' own.
SELF_HOSTED_PROVIDERS = {"modal"}
# Elsewhere, an entry without any amount may also be a model whose price is unpublished.
PROVIDERS_WITH_FREE_MODELS = {"azure", "google", "mistral", "openai", "openrouter"}
DISCOUNT_CONTEXTS = {"batch": {"processing": "batch"}, "flex": {"service_tier": "flex"}}


def export_clause(clause: types.MatchLogic) -> dict[str, Any]:
    (field,) = dataclasses.fields(clause)
    operation, operand = field.name.rstrip("_"), getattr(clause, field.name)
    if isinstance(operand, list):
        return {operation: [export_clause(inner) for inner in operand]}
    if operation != "regex":
        return {operation: operand.lower()}
    if negation := re.fullmatch(r"\^\(\?!(.*)\)", operand):
        return {"not": {"regex": require_re2_syntax(f"^(?:{negation[1]})")}}
    return {"regex": require_re2_syntax(operand)}


def require_re2_syntax(pattern: str) -> str:
    if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
        raise SystemExit(f"RE2 does not support the lookaround or backreference in {pattern!r}")
    return pattern


def export_url_pattern(provider: types.Provider) -> str:
    """Removes the lookahead by which Google excludes a host of Anthropic, whose pattern is tried earlier."""
    pattern = provider.api_pattern.replace(r"(?!claude\.googleapis\.com(?:[:/?#]|$))", "")
    return require_re2_syntax(f"^(?:{pattern})")


def get_rate(price: Decimal | types.TieredPrices | None, prompt_tokens: int) -> int:
    if isinstance(price, types.TieredPrices):
        price = [price.base, *(tier.price for tier in price.tiers if prompt_tokens > tier.start)][-1]
    return math.ceil((price or 0) * 10**9)


def get_token_rates(price: types.ModelPrice, prompt_tokens: int) -> list[int]:
    """Otium counts reasoning as output, so that is charged at the higher of the two rates."""

    def get_input_rate(specific: Decimal | types.TieredPrices | None) -> int:
        return get_rate(price.input_mtok if specific is None else specific, prompt_tokens)

    return [
        get_input_rate(None),
        max(get_rate(price.output_mtok, prompt_tokens), get_rate(price.output_reasoning_mtok, prompt_tokens)),
        get_input_rate(price.cache_read_mtok),
        get_input_rate(price.cache_write_mtok),
    ]


def export_rates(prices: list[types.ModelPrice]) -> Rates:
    """The highest of the `prices`. No rate falls as the prompt grows, since cost limits rely on that."""
    thresholds = {
        tier.start + 1
        for price in prices
        for amount in vars(price).values()
        if isinstance(amount, types.TieredPrices)
        for tier in amount.tiers
    }
    tiers: Rates = []
    for prompt_tokens in sorted({0, *thresholds}):
        candidates = [get_token_rates(price, prompt_tokens) for price in prices] + [
            tier[1:] for tier in tiers
        ]
        tiers.append([prompt_tokens, *map(max, zip(*candidates, strict=True))])
    return tiers


def is_priced_by_tokens(provider: types.Provider, price: types.ModelPrice) -> bool:
    if all(amount is None for amount in vars(price).values()):
        return provider.id in PROVIDERS_WITH_FREE_MODELS
    return price.input_mtok is not None and not price.requests_kcount


def list_constraints(
    model: types.ModelInfo,
) -> list[types.StartDateConstraint | types.TimeOfDateConstraint | None]:
    conditional_prices = model.prices if isinstance(model.prices, list) else []
    return [price.constraint for price in conditional_prices] + [
        variant.constraint for variant in model.price_variants or []
    ]


def export_period(provider: types.Provider, model: types.ModelInfo, start_date: date) -> dict[str, Any]:
    """A job may run at any time of day, so it gets the day's highest prices."""
    times = {time(tzinfo=UTC)}
    for constraint in list_constraints(model):
        if isinstance(constraint, types.TimeOfDateConstraint):
            times |= {constraint.start_time, constraint.end_time}
    timestamps = [datetime.combine(start_date, time_of_day) for time_of_day in times]

    period: dict[str, Any] = {"start_date": start_date.isoformat()}
    standard_prices = [model.get_prices(timestamp) for timestamp in timestamps]
    if not all(is_priced_by_tokens(provider, price) for price in standard_prices):
        return period
    standard = period["standard"] = export_rates(standard_prices)
    for name, context in DISCOUNT_CONTEXTS.items():
        if any(
            variant.when == context
            and (variant.constraint is None or variant.constraint.active(timestamps[0]))
            for variant in model.price_variants or []
        ):
            period[name] = export_rates([model.get_prices(timestamp, context) for timestamp in timestamps])
    if "batch" in period:
        input_and_output = zip(period["batch"][0][1:3], standard[0][1:3], strict=True)
        period["batch_factor"] = max((batch / full for batch, full in input_and_output if full), default=1)
    return period


def export_model(provider: types.Provider, model: types.ModelInfo, release_date: date) -> dict[str, Any]:
    """Prices that had been superseded by `release_date` are omitted."""
    later_dates = {
        constraint.start_date
        for constraint in list_constraints(model)
        if isinstance(constraint, types.StartDateConstraint) and constraint.start_date > release_date
    }
    periods = [export_period(provider, model, day) for day in sorted({release_date, *later_dates})]
    del periods[0]["start_date"]
    return {"match": export_clause(model.match), "periods": periods}


def export_provider(provider: types.Provider, release_date: date) -> str:
    table = {
        "fallback_providers": provider.fallback_model_providers or [],
        "models": [export_model(provider, model, release_date) for model in provider.models],
    }
    texts = [provider.id, export_url_pattern(provider), json.dumps(table, separators=(",", ":"))]
    return "    {" + ", ".join(f'R"table({text})table"sv' for text in texts) + "},"


def generate_source(release_date: date) -> str:
    entries = "\n".join(
        export_provider(provider, release_date)
        for provider in providers
        if provider.id not in SELF_HOSTED_PROVIDERS
    )
    return f"""\
// Generated by price_table/export.py.
#include "config/prices/price_data.h"

namespace otium::config {{

using namespace std::string_view_literals;

constexpr ProviderPriceData entries[] = {{
{entries}
}};

constinit const std::string_view price_table_name = "genai-prices {metadata.version("genai-prices")} of {release_date}";
constinit const std::span<const ProviderPriceData> provider_price_data = entries;

}}  // namespace otium::config
"""


def main() -> None:
    parser = argparse.ArgumentParser(description="Exports the price table of genai-prices as C++.")
    parser.add_argument("release_date", type=date.fromisoformat, help="of the installed version")
    parser.add_argument("source_path", type=Path)
    parser.add_argument("license_path", type=Path)
    arguments = parser.parse_args()
    arguments.source_path.write_text(generate_source(arguments.release_date))
    license_text = metadata.distribution("genai-prices").read_text("licenses/LICENSE")
    if license_text is None:
        raise SystemExit("the installed genai-prices has no licenses/LICENSE")
    arguments.license_path.write_text(license_text)


main()
