export const FLOW_LIMITS = {
  fileBytes: 256 * 1024,
  nodes: 200,
  /** Lists, maps and plain values, once YAML aliases are expanded. */
  values: 50_000,
  /** Characters in names and values, once YAML aliases are expanded. */
  characters: 1_000_000,
  aliases: 1000,
  nesting: 32,
  fieldNameLength: 255,
  expressionLength: 100_000,
  expressionDepth: 200,
  durationYears: 1000,
  topN: 1_000_000,
} as const;
