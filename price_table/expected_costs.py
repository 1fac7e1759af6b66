"""Writes what genai-prices itself calculates, for src/config/prices/price_table_test.cpp.

Each line is {provider, model, day, calls: [[tier, input, cached, cache_write, output, nano-dollars]]}, in which `input`
includes the cached and written tokens. `day` counts from 1970. `calls` is null for a model that Otium must treat as unpriced.
"""

import json
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from genai_prices import Usage, types
from genai_prices.data_snapshot import get_snapshot

PROVIDER_IDS = ["openai", "azure", "anthropic", "google", "groq", "mistral", "deepseek", "openrouter"]
# Input, cached, cache write and output tokens.
USAGES = [(1200, 0, 0, 300), (50_000, 30_000, 15_000, 77), (900_000, 1000, 2000, 5000)]
BATCH = {"processing": "batch"}
FLEX = {"service_tier": "flex"}


def list_usages(price: types.ModelPrice) -> list[tuple[int, int, int, int]]:
    """With prompts on both sides of each tier's threshold."""
    tiers = price.input_mtok.tiers if isinstance(price.input_mtok, types.TieredPrices) else []
    return USAGES + [(tier.start + extra, 500, 0, 100) for tier in tiers for extra in (0, 1)]


def calculate_cost(
    provider: types.Provider, model: types.ModelInfo, usage: Usage, day: date, context: dict[str, str]
) -> Decimal:
    """The highest of the day."""
    hours = range(24) if provider.id == "deepseek" else [0]
    timestamps = [datetime.combine(day, time(hour, 45), UTC) for hour in hours]
    return max(
        model.calc_price(
            usage, provider, genai_request_timestamp=timestamp, price_context=context
        ).total_price
        for timestamp in timestamps
    )


def calculate_calls(provider: types.Provider, name: str, day: date) -> list[list[Any]] | None:
    model = provider.find_model(name, all_providers=get_snapshot().providers)
    if model is None:
        return None
    timestamp = datetime.combine(day, time(), UTC)
    price = model.get_prices(timestamp)
    if vars(price) and (price.input_mtok is None or price.requests_kcount):
        return None
    # A reseller has the discounts of the model's owner.
    owner = next(one for one in get_snapshot().providers if any(model is own for own in one.models))
    contexts = [
        variant.when
        for variant in model.price_variants or []
        if variant.constraint is None or variant.constraint.active(timestamp)
    ]

    calls: list[list[Any]] = []
    for counts in list_usages(price):
        input_tokens, cached, written, output = counts
        usage = Usage(
            input_tokens=input_tokens,
            cache_read_tokens=cached,
            cache_write_tokens=written,
            output_tokens=output,
        )
        standard = calculate_cost(owner, model, usage, day, {})
        batch = calculate_cost(owner, model, usage, day, BATCH) if BATCH in contexts else standard / 2
        flex = calculate_cost(owner, model, usage, day, FLEX) if FLEX in contexts else batch
        for tier, dollars in {"standard": standard, "batch": batch, "flex": flex}.items():
            calls.append([tier, *counts, round(dollars * 10**9)])
    return calls


def list_dates(model: types.ModelInfo, release_date: date) -> list[date]:
    constraints = [price.constraint for price in model.prices] if isinstance(model.prices, list) else []
    starts = [one.start_date for one in constraints if isinstance(one, types.StartDateConstraint)]
    return [release_date, *(start for start in starts if start > release_date)]


def main() -> None:
    release_date = date.fromisoformat(sys.argv[1])
    providers = {provider.id: provider for provider in get_snapshot().providers}
    with open(sys.argv[2], "w") as output:
        for provider in map(providers.__getitem__, PROVIDER_IDS):
            resold = providers["openai"].models if provider.id == "azure" else []
            for model in provider.models + resold:
                aliases = [f"{model.id.upper()}-20260102"] if provider.id != "openrouter" else []
                for name in [model.id, *aliases]:
                    for day in list_dates(model, release_date):
                        line = {"provider": provider.id, "model": name, "day": (day - date(1970, 1, 1)).days}
                        print(json.dumps(line | {"calls": calculate_calls(provider, name, day)}), file=output)


main()
