export interface Usage {
  /** All input, cached or not. */
  input_tokens: number;
  output_tokens: number;
  /** The part of the input that was read from the provider's cache. Absent if none was reported. */
  cache_read_tokens?: number;
  /** The part of the input that was written to that cache. */
  cache_write_tokens?: number;
  /** Null where the agent reports no cost. */
  cost_usd: number | null;
}

export interface Budget {
  costUsd?: number;
  tokens?: number;
}

export const NO_USAGE: Usage = { input_tokens: 0, output_tokens: 0, cost_usd: null };

/** The fields for cached tokens, without one that is zero. */
export function cachedTokens(read = 0, written = 0): Pick<Usage, "cache_read_tokens" | "cache_write_tokens"> {
  return { ...read > 0 && { cache_read_tokens: read }, ...written > 0 && { cache_write_tokens: written } };
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    ...cachedTokens(
      (a.cache_read_tokens ?? 0) + (b.cache_read_tokens ?? 0),
      (a.cache_write_tokens ?? 0) + (b.cache_write_tokens ?? 0),
    ),
    cost_usd: a.cost_usd === null && b.cost_usd === null ? null : (a.cost_usd ?? 0) + (b.cost_usd ?? 0),
  };
}

/** Says how `usage` passes `budget`, or null if it is within it. */
export function overspend(usage: Usage, budget: Budget): string | null {
  const tokens = usage.input_tokens + usage.output_tokens;
  if (budget.tokens !== undefined && tokens > budget.tokens) {
    return `${tokens} tokens used, over the cap of ${budget.tokens}`;
  }
  if (budget.costUsd !== undefined && (usage.cost_usd ?? 0) > budget.costUsd) {
    return `$${usage.cost_usd?.toFixed(4)} spent, over the cap of $${budget.costUsd}`;
  }
  return null;
}
