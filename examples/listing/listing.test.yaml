assets:
  voice: Be plain.
  market: { uk: Use centimetres., us: Use inches. }
  safety: { candles: Never leave it burning. }

cases:
  - name: an item gets the texts of its own market and category
    input: { market: us, category: candles, facts: Beeswax candle }
    nodes:
      write: &listing { output: A tall candle of pure beeswax. }
      notice: { output: Stay with it while it burns. }
    expect:
      succeeded: [write, notice]
      prompts:
        write: { contains: [Be plain., Use inches.], not_contains: [centimetres] }
        notice: { contains: [Never leave it burning., pure beeswax] }

  - name: a category without a safety text skips the notice
    input: { market: uk, category: textiles, facts: Linen towel }
    nodes:
      write: *listing
    expect:
      status: succeeded
      skipped: { notice: guard_false }

  - name: an unknown market fails before any call
    input: { market: fr, category: candles, facts: Beeswax candle }
    expect:
      status: failed
      failed: { write: missing_asset_key }
      skipped: { notice: upstream_failed }
