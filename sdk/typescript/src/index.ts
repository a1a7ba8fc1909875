export type { Result } from "./binary";
export * from "./context-index";
export * from "./journal";
