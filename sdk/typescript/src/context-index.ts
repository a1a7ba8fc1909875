import { flags } from "./binary";
import { type Result, run } from "./result";

export type Metadata = Record<string, unknown>;

export interface IndexFiles {
  contextFiles?: string[];
  referenceFiles?: string[];
}

export interface ContextIndex extends Required<IndexFiles> {
  feature: string;
  created: string;
  updated: string;
  agents: Record<string, { outputs: string[]; metadata: Metadata; timestamp: string }>;
}

export interface AgentContext extends Required<IndexFiles> {
  feature: string;
  agentType: string;
  agentOutputs: string[];
  metadata: Metadata;
}

export function createContextIndex(feature: string, options: IndexFiles = {}): Result {
  const files = [...flags("context-files", options.contextFiles), ...flags("reference-files", options.referenceFiles)];
  return run(["index", "create", ...files], [feature]);
}

export function addAgentOutput(feature: string, agent: string, outputPath: string, metadata: Metadata = {}): Result {
  return run(["index", "add-output"], [feature, agent, outputPath, metadata]);
}

export function getContextForAgent(feature: string, agentType: string): Result<{ context: AgentContext }> {
  return run(["index", "get-context"], [feature, agentType], (context: AgentContext) => ({ context }));
}

export function loadContextIndex(feature: string): Result<{ index: ContextIndex }> {
  return run(["index", "show"], [feature], (index: ContextIndex) => ({ index }));
}

export const getFullContext = loadContextIndex;

function addFiles(feature: string, files: string[]): Result {
  return run(files.length > 0 ? ["index", "add-files", ...files] : ["index", "show"], [feature]);
}

export function addContextFiles(feature: string, paths: string[]): Result {
  return addFiles(feature, flags("context-files", paths));
}

export function addReferenceFiles(feature: string, paths: string[]): Result {
  return addFiles(feature, flags("reference-files", paths));
}
