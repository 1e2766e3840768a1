import type { Home } from "../config/home.ts";
import { Ledger, type LedgerEntry } from "../policy/ledger.ts";
import { cacheHitRateOf } from "./receipts.ts";
import { type Spending, spendingOf } from "./usage.ts";

export interface SpendingTotal extends Spending {
  /** The share of input tokens that came from the provider's cache, from 0 to 1. Absent when no input was reported. */
  cacheHitRate?: number;
}

export interface DaySpending extends SpendingTotal {
  /** Such as `2026-03-01`. */
  day: string;
  /** The dearest first. */
  models: (SpendingTotal & { model: string })[];
}

/** What all threads spent on the last `days` days that had any call, newest first. */
export function spendingByDay(home: Home, days: number): DaySpending[] {
  const ledger = new Ledger(home);
  return ledger
    .days()
    .slice(0, days)
    .map((day) => {
      const entries = ledger.entriesOf(day);
      const models = [...new Set(entries.map(({ model }) => model))]
        .map((model) => ({ model, ...totalOf(entries.filter((entry) => entry.model === model)) }))
        .sort((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0));
      return { day, ...totalOf(entries), models };
    });
}

function totalOf(entries: LedgerEntry[]): SpendingTotal {
  const spending = spendingOf(entries);
  return { ...spending, cacheHitRate: cacheHitRateOf(spending) };
}
