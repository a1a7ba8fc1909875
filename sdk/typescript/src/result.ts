import { execute } from "./binary";
import { HandoffError } from "./errors";

/** What gives one of these never throws: a failure has `success: false`, and an `error` with the cause and the fix. */
export type Result<Fields = unknown> = { success: boolean; error?: string } & Partial<Fields>;

/** Runs a command, and passes its JSON to `fields`. */
export function run<Printed, Fields>(
  command: string[],
  positional: (string | object)[],
  fields?: (printed: Printed) => Fields,
): Result<Fields> {
  try {
    const words = positional.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
    const finished = execute(["--json", ...command, "--", ...words]);
    if (finished.exitCode !== 0) {
      return failure(finished.stderr.trim().replace(/^error: /, ""));
    }

    // A result has no place for warnings.
    process.stderr.write(finished.stderr);
    return { success: true, ...fields?.(JSON.parse(finished.stdout)) } as Result<Fields>;
  } catch (error) {
    return failure(error instanceof HandoffError ? error.message : String(error));
  }
}

function failure<Fields>(error: string): Result<Fields> {
  return { success: false, error } as Result<Fields>;
}
