/** A fault. `cause` says what went wrong, and `hint` what to do about it. */
export class HandoffError extends Error {
  override readonly cause: string;
  readonly hint: string;
  readonly exitCode: number;

  constructor(exitCode: number, cause: string, hint: string) {
    super(hint ? `${cause}; ${hint}` : cause);
    this.name = new.target.name;
    this.exitCode = exitCode;
    this.cause = cause;
    this.hint = hint;
  }
}

/** Exit code 1: a rule forbids the action, or what it names does not exist. */
export class RefusedError extends HandoffError {}

/** Exit code 2: the request is incomplete or malformed. */
export class UsageError extends HandoffError {}

/** Exit code 3: the ledger is damaged. */
export class DamagedError extends HandoffError {}

/** Exit code 4: a file operation failed, the lock was not granted in time, or the binary cannot be run. */
export class IoError extends HandoffError {}

const BY_EXIT_CODE: Record<number, typeof HandoffError> = {
  1: RefusedError,
  2: UsageError,
  3: DamagedError,
  4: IoError,
};

/** The error that an exit code stands for. A crash has no class of its own. */
export function errorFor(exitCode: number, cause: string, hint: string): HandoffError {
  const ErrorClass = BY_EXIT_CODE[exitCode] ?? HandoffError;
  return new ErrorClass(exitCode, cause, hint);
}
