export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function place(path: string, line: number | null): string {
  return line && line > 1 ? `${path}:${line}` : path;
}
