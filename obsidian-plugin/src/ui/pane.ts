import type { Host } from "../host";
import { showPane as show } from "../pane";

export function showPane(host: Host, subject: "everything" | "unlinked"): Promise<unknown> {
  return show(host, "findings", subject === "unlinked" ? "unlinked-session" : undefined);
}
