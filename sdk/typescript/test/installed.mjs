// Packs the SDK and installs the tarball, so that tests see what a user gets. HANDOFF_BIN names the binary.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export const scratch = mkdtempSync(join(tmpdir(), "handoff-sdk-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

const tarball = execFileSync("npm", ["pack", "--silent", "--pack-destination", scratch], { encoding: "utf8" }).trim();
process.chdir(scratch);
writeFileSync("package.json", "{}");
writeFileSync("user.mjs", 'export * from "handoff-ledger";');
execFileSync("npm", ["install", "--silent", "--offline", `./${tarball}`]);

export const sdk = await import(pathToFileURL(join(scratch, "user.mjs")));
