import { expect, test } from "@playwright/test";
import { assetsAsYaml, readAssets } from "../src/lib/assets";
import { duration, percent } from "../src/lib/format";
import { Digits } from "../src/lib/json";
import { formatMoney, sum } from "../src/lib/money";

test("money is exact", () => {
  expect([0, 5, 1250.5, 0.000048, 1e-9, -0.25].map(formatMoney)).toEqual([
    "$0.00",
    "$5.00",
    "$1,250.50",
    "$0.000048",
    "$0.000000001",
    "−$0.25",
  ]);
  expect(formatMoney(new Digits("9000000000.123456789"))).toBe("$9,000,000,000.123456789");
  expect(formatMoney(sum([0.1, 0.2]))).toBe("$0.30");
});

test("durations have at most two units, and carry", () => {
  expect([0, 0.34, 0.9999, 4.24, 59.7, 200, 3601, 604_799].map(duration)).toEqual([
    "0s",
    "340ms",
    "1s",
    "4.2s",
    "1m",
    "3m 20s",
    "1h",
    "6d 23h",
  ]);
});

test("100% means all", () => {
  expect([percent(999_999, 1_000_000), percent(3, 3), percent(0, 0)]).toEqual(["99%", "100%", "–"]);
});

test("assets keep their spelling through YAML", () => {
  expect(readAssets("version: 1.10\nanswers: { no: null }")).toEqual({
    version: "1.10",
    answers: { no: "null" },
  });
  const awkward = { empty: "", spaced: "  a \n\n", windows: "a\r\nb", keyed: { "<<": "# x", "007": "- 😀" } };
  expect(readAssets(assetsAsYaml(awkward))).toEqual(awkward);
});

test("assets are dumped with sorted keys at every depth", () => {
  expect(assetsAsYaml({ z: "1", a: { y: "2", b: "3" } })).toBe("a:\n  b: 3\n  y: 2\nz: 1\n");
});
