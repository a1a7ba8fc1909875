#!/usr/bin/env node
// Runs the binary from this platform's package as if it had been started directly.
// The file must be called `handoff`: by that name, a hook knows that this process is not the agent's host.

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const EXIT_IO_ERROR = 4;
const BUILD_IT = "build handoff with `cargo install --locked handoff-ledger`";

/** @type {NodeJS.Signals[]} */
const SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGALRM", "SIGUSR1", "SIGUSR2"];

/**
 * @param {string} cause
 * @param {string} hint
 * @returns {never}
 */
function fail(cause, hint) {
  console.error(`error: ${cause}\nhint: ${hint}`);
  process.exit(EXIT_IO_ERROR);
}

/** The report is slow to make, so this is asked only after a failure. */
function refuseLinuxWithoutGlibc() {
  if (process.platform !== "linux") {
    return;
  }

  const report = /** @type {{ header: { glibcVersionRuntime?: string } }} */ (process.report.getReport());
  if (!report.header.glibcVersionRuntime) {
    fail("handoff-ledger has no binary for Linux without glibc, such as Alpine", BUILD_IT);
  }
}

/** @returns {string} */
function findBinary() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `handoff-ledger-${platform}`;
  const file = process.platform === "win32" ? "handoff.exe" : "handoff";

  const packages = Object.keys(require(`${__dirname}/../package.json`).optionalDependencies);
  if (!packages.includes(name)) {
    const platforms = packages.map((other) => other.replace("handoff-ledger-", ""));
    fail(`handoff-ledger has no binary for ${platform}, only for ${platforms.join(", ")}`, BUILD_IT);
  }

  try {
    return require.resolve(`${name}/bin/${file}`);
  } catch {
    refuseLinuxWithoutGlibc();
    fail(
      `the package ${name}, which holds the binary, is not installed`,
      "install handoff-ledger again, with `--include=optional`",
    );
  }
}

/**
 * @param {number | null} exitCode
 * @param {NodeJS.Signals | null} signal
 */
function endLikeTheBinary(exitCode, signal) {
  if (signal === null) {
    process.exit(exitCode);
  }

  // Node outlives some signals, such as SIGPIPE, and then reports them as a shell does.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
}

function main() {
  const binary = findBinary();

  // Listening comes first, so that no signal can end the launcher and leave the binary running.
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      // A Windows console signals the binary itself, and `kill` there would end it by force.
      if (process.platform !== "win32") {
        child.kill(signal);
      }
    });
  }

  const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
  child.on("exit", endLikeTheBinary);
  child.on("error", (error) => {
    refuseLinuxWithoutGlibc();
    fail(`cannot run handoff: ${error.message}`, "install handoff-ledger again");
  });
}

main();
