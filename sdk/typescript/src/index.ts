export * from "./context-index";
export { DamagedError, HandoffError, IoError, RefusedError, UsageError } from "./errors";
export * from "./journal";
export * from "./ledger";
export type { Result } from "./result";
export type * from "./types";
