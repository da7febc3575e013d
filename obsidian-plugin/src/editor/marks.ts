// Where each finding's words stand in a text that is being edited.

import { ChangeSet, Text } from "@codemirror/state";

import type { Finding, Place } from "../backend/replies";
import type { Reading } from "./readings";

const LETTER = /[\p{L}\p{N}_]/u;

export interface Mark {
  finding: Finding;
  from: number;
  to: number;
}

interface Claim {
  finding: Finding;
  words: string;
  /** Where the words stood in the text that was checked. */
  origin: number;
  /** Null once the words have been edited. */
  from: number | null;
  /** The lines that have held the words, each with their offset in it. */
  homes: Map<string, number>;
}

/**
 * A mark moves with its words and goes when they are edited. It comes back with a line that held
 * it, as after an undo, a paste or a reload, unless another line reads the same.
 */
export class Marks {
  private readonly checked: Text;
  private readonly checkedLines: Map<string, number | null>;
  private readonly claims: Claim[] = [];

  /** `doc` may have been edited since the reading, or be a part of the note. */
  constructor(
    { text, findings }: Reading,
    private doc: Text,
  ) {
    this.checked = Text.of(text.split("\n"));
    this.checkedLines = lineStarts(this.checked);
    for (const finding of findings) {
      for (const place of finding.places ?? []) {
        const from = find(this.checked, place);
        if (from === null) continue;
        const claim = { finding, words: place.text, origin: from, from, homes: new Map() };
        this.remember(claim, this.checked);
        this.claims.push(claim);
      }
    }
    const { length } = this.checked;
    this.doc = this.checked;
    this.follow(ChangeSet.of({ from: 0, to: length, insert: doc }, length), doc);
  }

  /** In the order of the text. */
  all(): Mark[] {
    return this.claims
      .flatMap(({ finding, words, from }) =>
        from === null ? [] : [{ finding, from, to: from + words.length }],
      )
      .sort((one, other) => one.from - other.from);
  }

  follow(changes: ChangeSet, doc: Text): void {
    const before = this.doc;
    this.doc = doc;
    if (this.claims.length === 0) return;
    const isAsChecked = doc.eq(this.checked);
    const narrow = narrowed(changes, before);
    let starts: Map<string, number | null> | undefined;
    for (const claim of this.claims) {
      if (isAsChecked) {
        claim.from = claim.origin;
        continue;
      }
      const moved = move(claim, narrow, before, doc);
      if (moved === null) this.remember(claim, before);
      claim.from = moved ?? findHome(claim, doc, (starts ??= lineStarts(doc)));
    }
  }

  private remember({ from, origin, homes }: Claim, doc: Text): void {
    if (from === null || this.checkedLines.get(this.checked.lineAt(origin).text) === null) return;
    const line = doc.lineAt(from);
    homes.set(line.text, from - line.from);
  }
}

function find(doc: Text, { line, column, text }: Place): number | null {
  if (!text || line < 1 || line > doc.lines) return null;
  const { from, text: whole } = doc.line(line);
  const start = from + [...whole].slice(0, column - 1).join("").length;
  return holds(doc, start, text) ? start : null;
}

function holds(doc: Text, from: number, words: string): boolean {
  return doc.sliceString(from, from + words.length) === words;
}

function move({ from, words }: Claim, changes: ChangeSet, before: Text, doc: Text): number | null {
  if (from === null) return null;
  const to = from + words.length;
  const [start, end] = [changes.mapPos(from, 1), changes.mapPos(to, -1)];
  if (!changes.touchesRange(from, to)) return start;
  // A letter typed against the words makes them other words.
  const isJoined = (old: number, now: number) => isLetter(doc, now) && !isLetter(before, old);
  if (isJoined(from - 1, start - 1) || isJoined(to, end)) return null;
  return end - start === words.length && holds(doc, start, words) ? start : null;
}

function isLetter(doc: Text, position: number): boolean {
  return position >= 0 && LETTER.test(doc.sliceString(position, position + 1));
}

function findHome(claim: Claim, doc: Text, starts: Map<string, number | null>): number | null {
  for (const [line, offset] of claim.homes) {
    const start = starts.get(line) ?? null;
    if (start !== null && holds(doc, start + offset, claim.words)) return start + offset;
  }
  return null;
}

/** Where each line starts, by its text. Null for a text that several lines have. */
function lineStarts(doc: Text): Map<string, number | null> {
  const starts = new Map<string, number | null>();
  let position = 0;
  for (const line of doc.iterLines()) {
    starts.set(line, starts.has(line) ? null : position);
    position += line.length + 1;
  }
  return starts;
}

/** The same changes, without the start and end that a replacement leaves as they were. */
function narrowed(changes: ChangeSet, before: Text): ChangeSet {
  const parts: { from: number; to: number; insert: string }[] = [];
  changes.iterChanges((from, to, _start, _end, inserted) => {
    const [old, now] = [before.sliceString(from, to), inserted.toString()];
    const most = Math.min(old.length, now.length);
    let [head, tail] = [0, 0];
    while (head < most && old[head] === now[head]) head++;
    while (head + tail < most && old[old.length - 1 - tail] === now[now.length - 1 - tail]) tail++;
    parts.push({ from: from + head, to: to - tail, insert: now.slice(head, now.length - tail) });
  });
  return ChangeSet.of(parts, before.length);
}
