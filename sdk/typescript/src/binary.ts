import { spawnSync } from "node:child_process";
import { constants } from "node:os";
import { errorFor, type HandoffError } from "./errors";

/** How a run of the binary ended. */
export interface Finished {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** `HANDOFF_BIN`, else the binary that came with this package, else the one on the PATH. */
function program(): string {
  if (process.env.HANDOFF_BIN) {
    return process.env.HANDOFF_BIN;
  }

  const file = process.platform === "win32" ? "handoff.exe" : "handoff";
  try {
    return require.resolve(`handoff-ledger-${process.platform}-${process.arch}/bin/${file}`);
  } catch {
    // Only a released package brings a binary, and only on some platforms.
    return "handoff";
  }
}

/** Runs the binary. It throws only if that cannot be started. */
export function execute(words: string[], stdin = ""): Finished {
  if (words.some((word) => word.includes("\0"))) {
    throw errorFor(2, "cannot pass a text to handoff: it holds a null byte", "take that character out");
  }

  const done = spawnSync(program(), words, { input: stdin, encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY });

  // A binary that ends before it has read its input leaves an error too, but its own words say more.
  if (done.status !== null) {
    return { exitCode: done.status, stdout: done.stdout, stderr: done.stderr };
  }
  if (done.signal !== null) {
    return { exitCode: -constants.signals[done.signal], stdout: done.stdout, stderr: done.stderr };
  }

  const error = done.error as NodeJS.ErrnoException;
  if (error.code === "E2BIG") {
    throw errorFor(2, "a text is too long for a command line", "put it in a file, and name that");
  }
  throw errorFor(4, `cannot run handoff: ${error.message}`, "install it, or set HANDOFF_BIN");
}

/** The messages with this label, such as `warning`. Each goes on through its indented lines. */
export function messages(finished: Finished, label: string): string[] {
  const pattern = new RegExp(`^${label}: ([^\\n]*(?:\\n [^\\n]*)*)`, "gm");
  return Array.from(finished.stderr.matchAll(pattern), (match) => match[1]);
}

/** The fault that the binary reported. */
export function errorOf(finished: Finished): HandoffError {
  const printed = finished.stderr.trim() || finished.stdout.trim();
  if (!printed) {
    return errorFor(finished.exitCode, `handoff ended with code ${finished.exitCode}`, "run `handoff doctor`");
  }

  // Warnings, or a checked command's own errors, may come before the binary's last word.
  const lastError = printed.split(/^error: /m).at(-1) ?? printed;
  const [cause, ...hints] = lastError.split("\nhint: ");
  return errorFor(finished.exitCode, cause, hints.join("\n"));
}

/** A flag, if it has a value. The equals sign keeps a value that starts with a dash from being read as a flag. */
export function flag(name: string, value?: string): string[] {
  return value ? [`--${name}=${value}`] : [];
}

/** The flag, once for each value. */
export function flags(name: string, values: string[] = []): string[] {
  return values.map((value) => `--${name}=${value}`);
}

/** A flag that takes no value. */
export function toggle(name: string, isOn?: boolean): string[] {
  return isOn ? [`--${name}`] : [];
}
