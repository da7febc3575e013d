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
