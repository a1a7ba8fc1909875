import { spawnSync } from "node:child_process";

/** Nothing here throws: a failure has `success: false` and an `error` that names the cause and the fix. */
export type Result<Fields = unknown> = { success: boolean; error?: string } & Partial<Fields>;

/** Runs `handoff` (or `HANDOFF_BIN`), and passes its JSON to `fields`. */
export function run<Printed, Fields>(
  command: string[],
  positional: (string | object)[],
  fields?: (printed: Printed) => Fields,
): Result<Fields> {
  const failure = (error: string) => ({ success: false, error }) as Result<Fields>;
  try {
    const words = positional.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
    const done = spawnSync(process.env.HANDOFF_BIN || "handoff", ["--json", ...command, "--", ...words], {
      encoding: "utf8",
      maxBuffer: Number.POSITIVE_INFINITY,
    });
    if (done.error) return failure(`cannot run handoff: ${done.error.message}; install it, or set HANDOFF_BIN`);
    if (done.status !== 0) return failure(done.stderr.trim().replace(/^error: /, ""));
    process.stderr.write(done.stderr);
    return { success: true, ...fields?.(JSON.parse(done.stdout)) } as Result<Fields>;
  } catch (error) {
    return failure(String(error));
  }
}

export function flags(name: string, values: string[] = []): string[] {
  return values.map((value) => `--${name}=${value}`);
}
