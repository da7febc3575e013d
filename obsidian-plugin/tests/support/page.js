// What the user sees and does.

import { expect } from "vitest";

export const find = (selector) => document.querySelector(selector);
export const texts = (selector) =>
  [...document.querySelectorAll(selector)].map((el) => el.textContent);
export const field = (name) => find(`.modal [name=${name}]`);

export function press(text, within = document) {
  const found = [...within.querySelectorAll("button, a")].find((el) => el.textContent === text);
  expect(found, `a button or link that reads "${text}"`).toBeDefined();
  found.click();
}

export function submitUpdate(obsidian, values) {
  obsidian.run("Update second brain");
  for (const [name, value] of Object.entries(values)) field(name).value = value;
  press("Save and push");
}

export function answer(text) {
  const input = find(".modal input");
  input.value = text;
  input.dispatchEvent(new Event("input"));
}

/** The names of the pane's rows. */
export const rows = () => texts(".vaultkit-note > summary .vaultkit-path");

function row(name) {
  expect(rows()).toContain(name);
  return document.querySelectorAll(".vaultkit-note")[rows().indexOf(name)];
}

/** Open a row of the pane, and return it. */
export async function unfold(name) {
  row(name).open = true;
  await expect.poll(() => row(name).querySelector(".vaultkit-card")).not.toBeNull();
  return row(name);
}

export function openMenu(name) {
  const click = new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 });
  row(name).querySelector("[aria-label='More actions']").dispatchEvent(click);
}
