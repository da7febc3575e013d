// The Node modules that main.js requires, for the page. `window.node` calls into browser.js.

let started = 0;

function emitter() {
  const listeners = [];
  const self = {
    on: (name, listener) => (listeners.push([name, listener]), self),
    emit: (name, ...args) =>
      listeners.forEach(([on, listener]) => on === name && listener(...args)),
  };
  return self;
}

/** The program starts when its input ends, and its output arrives in one piece. */
function spawn(program, args, options) {
  const id = ++started;
  const child = { ...emitter(), stdin: emitter(), stdout: emitter(), stderr: emitter() };
  child.kill = (signal) => void window.node("kill", id, signal);
  child.stdin.end = async (text) => {
    const ended = await window.node("run", id, program, args, options, text);
    for (const name of ["stdout", "stderr"]) child[name].emit("data", ended[name]);
    child.emit("close", ...ended.how);
  };
  return child;
}

function createInterface({ input }) {
  const lines = emitter();
  input.on("data", (text) => text.match(/.+/g)?.forEach((line) => lines.emit("line", line)));
  return lines;
}

export function nodeModules(env) {
  return {
    "node:buffer": { Buffer: { concat: (chunks) => chunks.join("") } },
    "node:child_process": { spawn },
    "node:fs": { constants: { X_OK: 1 } },
    "node:fs/promises": {
      access: (path, mode) => window.node("access", path, mode),
      stat: (path) => window.node("isFile", path).then((isFile) => ({ isFile: () => isFile })),
    },
    "node:os": { homedir: () => env.HOME },
    "node:path": {
      delimiter: ":",
      isAbsolute: (path) => path.startsWith("/"),
      join: (...parts) => parts.filter(Boolean).join("/"),
    },
    "node:readline": { createInterface },
    "node:process": { env, platform: "linux" },
  };
}
