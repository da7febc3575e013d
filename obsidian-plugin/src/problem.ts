/** A failure with a known cause, and what the user can do about it. */
export class Problem extends Error {
  constructor(cause: string, fix: string) {
    super(`${cause}\n${fix}`);
  }
}

/** Exit 2: the backend changed nothing. `code` is its name for the cause. */
export class Refusal extends Problem {
  constructor(
    cause: string,
    fix: string,
    readonly code = "",
  ) {
    super(cause, fix);
  }
}

export function explain(error: unknown): string {
  return error instanceof Problem ? error.message : `Unexpected failure: ${String(error)}`;
}
