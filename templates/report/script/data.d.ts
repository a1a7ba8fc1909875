// The shape of what src/report puts into the page.

/** A place in `Data.texts`. */
type TextId = number;

interface Data {
  project: string | null;
  made: string;
  feature: string | null;
  since: string | null;
  at: string | null;
  total: number;
  earlier: { count: number; command: string } | null;
  verification: {
    ok: boolean;
    events: number;
    chains: number;
    problems: { file: string; line: number; message: string }[];
    notes: string[];
  };
  more_problems: number;
  attention: Finding[];
  board: Card[];
  steps: Step[];
  tokens: TokenRow[];
  /** Oldest first. */
  events: LedgerEvent[];
  briefs: Brief[];
  parts: Part[];
  texts: string[];
}

interface Finding {
  message: string;
  fix: string;
  kind: string;
  time?: string;
  feature?: string;
}

interface Card {
  feature: string;
  state: string;
  task: string | null;
  status: string | null;
  backlog_status: string | null;
  updated: string;
  ticket: { priority: number; parent: string | null; waits_for: string[]; reason: string | null } | null;
  is_waiting: boolean;
  parked: string | null;
  stages: { stage: string; state: string; reason: string | null }[];
  dispatches: { agent: string; state: string; task: string }[];
  command: string;
  brief: number | null;
}

interface Step {
  event: string;
  feature: string;
  role: string;
  label: string;
  inputs: string[];
  outputs: { path: string; changed: boolean }[];
}

interface TokenRow {
  role: string;
  feature: string;
  label: string;
  tokens: number;
  budget: number;
}

interface LedgerEvent {
  hash: string;
  time: string;
  type: string;
  actor: string;
  worker: string | null;
  session: string | null;
  host: string | null;
  feature: string | null;
  branch: string | null;
  summary: TextId;
  words: TextId[];
  details: { title: TextId; items: TextId[] }[];
  brief: number | null;
  changes: Change[];
}

interface Change {
  title: TextId;
  added: TextId[];
  removed: TextId[];
}

interface Brief {
  feature: string;
  task: TextId;
  written: { status: TextId; time: string; who: string | null; branch: string | null; hash: string } | null;
  remarks: TextId[];
  parts: number[];
}

interface Part {
  title: TextId;
  style: "list" | "steps" | "code" | "prose";
  /** An earlier part, and how many of its items this one starts with. */
  starts_as?: [number, number];
  items: TextId[];
}

/** What an element may be given to hold. Whatever is falsy is left out. */
type Child = Node | string | null | undefined | false | Child[];

/** A word of the search. */
interface Term {
  word: string;
  stem: string;
  /** Whether a longer word that starts so matches too. */
  isPrefix: boolean;
}
