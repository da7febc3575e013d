import { type App, Modal, sanitizeHTMLToDom } from "obsidian";

import { openNote } from "../notes";
import { button } from "./elements";
import "./picture.css";

/** The report's picture. At a sidebar's width it is an overview, so it can be enlarged. */
export function drawPicture(parent: HTMLElement, app: App, svg: string): void {
  drawSvg(parent, svg, (path) => openNote(app, path));
  button(parent, "Enlarge", () => {
    const modal = new Modal(app).setTitle("Sessions and the index");
    modal.modalEl.addClass("vaultkit-wide");
    drawSvg(modal.contentEl, svg, (path) => {
      modal.close();
      return openNote(app, path);
    });
    modal.open();
  });
}

function drawSvg(parent: HTMLElement, svg: string, open: (path: string) => Promise<void>): void {
  const frame = parent.createDiv("vaultkit-picture");
  frame.append(sanitizeHTMLToDom(svg));
  frame.addEventListener("click", (event) => {
    // The nodes' own links name the vault by its folder, which two vaults can share.
    event.preventDefault();
    const path = (event.target as Element).closest("[data-path]")?.getAttribute("data-path");
    if (path) void open(path);
  });
}
