export const MIB = 1024 * 1024;

/** Bounds on untrusted input, each well above what real releases and people bring. */
export const limits = {
  recordBytes: 64 * MIB,
  /** One answer of an API server, once it is decompressed. */
  answerBytes: 256 * MIB,
  manifestFileBytes: 64 * MIB,
  runbookBytes: 256 * 1024,
  configBytes: MIB,
  /** About a thousand alerts. */
  hookBodyBytes: MIB,
  /** A values file in a repository. */
  repositoryFileBytes: MIB,
  forgeAnswerBytes: 16 * MIB,
  yamlDepth: 200,
  yamlAliases: 10_000,
  /** Values in one YAML document, once its aliases are expanded. */
  yamlExpandedValues: 1_000_000,
  commandCharacters: 12_000,
  /** The most that Kubernetes lets a Secret or ConfigMap hold. */
  secretBytes: MIB,
} as const;

export function formatBytes(bytes: number): string {
  return bytes >= MIB ? `${Math.round((bytes / MIB) * 10) / 10} MiB` : `${Math.round(bytes / 1024)} KiB`;
}
