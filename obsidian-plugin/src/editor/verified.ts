import type { MemoryNote } from "../backend/replies";
import { plural } from "../wording";

const DOUBTS = ["false", "due", "unreviewed", "uncheckable"] as const;

/** Says how far a note has been held against the code. Only a note without doubt is "verified". */
export function describeReview({ coverage, reviewed }: MemoryNote, hasClaims: boolean): string {
  const doubts = DOUBTS.filter((state) => coverage[state] > 0);
  const counts = doubts.map((state) => plural(coverage[state], `${state} passage`)).join(", ");
  if (!reviewed) {
    const isUnread = doubts.every((state) => state === "unreviewed") && coverage.verified === 0;
    return isUnread ? "Not reviewed yet" : counts || "Not verified";
  }
  const word = coverage.verified > 0 && !counts && !hasClaims ? "Verified" : "Reviewed";
  const against = reviewed.commit ? ` against commit ${reviewed.commit.slice(0, 8)}` : "";
  return `${word} on ${reviewed.date}${against}${counts && `: ${counts}`}`;
}
