// The editor extension: underlines, and the card that a pointer or a command opens over one.

import { type Extension, Prec, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  type Tooltip,
  ViewPlugin,
  type ViewUpdate,
  closeHoverTooltips,
  hoverTooltip,
  keymap,
  showTooltip,
  tooltips,
} from "@codemirror/view";
import { editorInfoField } from "obsidian";

import type { Host } from "../host";
import { drawFindings } from "../ui/findings";
import { type Mark, Marks } from "./marks";
import type { Reading, Readings } from "./readings";
import "./underlines.css";

/** Any other finding with a place is about something stale. */
const KINDS: Record<string, string> = {
  "false-claim": "false",
  contradiction: "false",
  "evidence-changed": "due",
  "needs-review": "due",
};

// Across a wider gap, CodeMirror would close the card before the pointer reached it.
const BELOW_THE_LINE = { x: 0, y: 4 };

const pin = StateEffect.define<Tooltip | null>();
const CLOSE = { effects: [pin.of(null), closeHoverTooltips] };

/** The card that a command opened. It stays until the cursor moves or the text changes. */
const pinned = StateField.define<Tooltip | null>({
  create: () => null,
  update(card, { effects, docChanged, selection }) {
    for (const effect of effects) if (effect.is(pin)) return effect.value;
    return docChanged || selection ? null : card;
  },
  provide: (field) => showTooltip.from(field),
});

/** One editor's marks. They are found by their text, so a cell's or an embed's editor is safe. */
class Underliner {
  decorations: DecorationSet = Decoration.none;
  marks: Mark[] = [];
  private reading: Reading | undefined;
  private tracked: Marks | undefined;
  private readonly listener;

  constructor(
    private readonly view: EditorView,
    private readonly readings: Readings,
  ) {
    this.listener = readings.events.on("changed", () => {
      if (this.latest() !== this.reading) view.dispatch({});
    });
    this.place();
  }

  update({ docChanged, changes, state }: ViewUpdate): void {
    if (this.latest() !== this.reading) this.place();
    else if (docChanged) {
      this.tracked?.follow(changes, state.doc);
      this.draw();
    }
  }

  destroy(): void {
    this.readings.events.offref(this.listener);
  }

  private latest(): Reading | undefined {
    return this.readings.of(this.view.state.field(editorInfoField, false)?.file);
  }

  private place(): void {
    this.reading = this.latest();
    this.tracked = this.reading?.findings.length
      ? new Marks(this.reading, this.view.state.doc)
      : undefined;
    this.draw();
  }

  private draw(): void {
    this.marks = this.tracked?.all() ?? [];
    const ranges = this.marks.map(({ finding, from, to }) => {
      const kind = KINDS[finding.code] ?? "stale";
      return Decoration.mark({ class: `vaultkit-claim vaultkit-claim-${kind}` }).range(from, to);
    });
    this.decorations = Decoration.set(ranges, true);
  }
}

export class Underlines {
  readonly extension: Extension;
  private readonly underliner: ViewPlugin<Underliner>;

  constructor(
    private readonly host: Host,
    readings: Readings,
  ) {
    this.underliner = ViewPlugin.define((view) => new Underliner(view, readings), {
      decorations: ({ decorations }) => decorations,
    });
    this.extension = [
      this.underliner,
      pinned,
      hoverTooltip((view, position, side) => this.hover(view, position, side), {
        hideOnChange: true,
      }),
      // A leaf cuts off what sticks out of it.
      Prec.low(tooltips({ tooltipSpace: ({ dom }) => room(dom) })),
      Prec.high(keymap.of([{ key: "Escape", run: unpin }])),
    ];
  }

  marks(view: EditorView): Mark[] {
    return view.plugin(this.underliner)?.marks ?? [];
  }

  atCursor(view: EditorView): Mark[] {
    const { head } = view.state.selection.main;
    return this.marks(view).filter(({ from, to }) => from <= head && head <= to);
  }

  /** Move the cursor to the next mark or the one before, around the note's end, and open its card. */
  step(view: EditorView, direction: 1 | -1): void {
    const { head } = view.state.selection.main;
    const starts = this.marks(view).map(({ from }) => from);
    if (direction < 0) starts.reverse();
    const anchor = starts.find((from) => (from - head) * direction > 0) ?? starts[0];
    if (anchor === undefined) return;
    view.dispatch({ selection: { anchor }, scrollIntoView: true });
    view.focus();
    this.open(view, false);
  }

  open(view: EditorView, takesFocus: boolean): void {
    const card = this.card(this.atCursor(view), takesFocus);
    view.dispatch({ effects: [pin.of(card), closeHoverTooltips] });
  }

  private hover(view: EditorView, position: number, side: number): Tooltip | null {
    const point = position + side / 2;
    const card = this.card(this.marks(view).filter(({ from, to }) => from < point && point < to));
    return card?.pos === view.state.field(pinned)?.pos ? null : card;
  }

  private card(marks: Mark[], takesFocus = false): Tooltip | null {
    if (marks.length === 0) return null;
    const create = (view: EditorView) => {
      const attr = { tabindex: -1 };
      const dom = createDiv({ cls: "vaultkit-hover", attr });
      drawFindings(dom, this.host, [...new Set(marks.map(({ finding }) => finding))]);
      const close = () => {
        view.dispatch(CLOSE);
        view.focus();
      };
      dom.addEventListener("keydown", ({ key }) => key === "Escape" && close());
      dom.querySelectorAll("button").forEach((button) => button.addEventListener("click", close));
      const focus = () => (dom.querySelector("button") ?? dom).focus({ preventScroll: true });
      return { dom, offset: BELOW_THE_LINE, mount: takesFocus ? focus : undefined };
    };
    const pos = Math.max(...marks.map(({ from }) => from));
    return { pos, end: Math.min(...marks.map(({ to }) => to)), create };
  }
}

function unpin(view: EditorView): boolean {
  const isOpen = view.state.field(pinned) !== null;
  if (isOpen) view.dispatch(CLOSE);
  return isOpen;
}

function room(editor: HTMLElement): DOMRect {
  return (editor.closest(".view-content") ?? editor.doc.body).getBoundingClientRect();
}
