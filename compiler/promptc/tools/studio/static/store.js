// All that the page must not lose. Elements only show it, so any of them may be drawn again.

/**
 * @typedef {{server: string, name: string}} Named
 * @typedef {{path: string, line?: number, column?: number}} Place
 * @typedef {{at: number, removed: string, added: string, time: number}} Splice
 * @typedef {{base: string, text: string}} Edit
 * @typedef {{arguments: Record<string, any>, context: Record<string, any>, resources: Record<string, string>}} Values
 *
 * @typedef {object} OpenFile
 * @property {string} base The text as it was read
 * @property {string} digest Of that, or "" if the file has gone
 * @property {string} text As it is edited
 * @property {number} caret
 * @property {number} scroll
 * @property {Splice[]} undo
 * @property {Splice[]} redo
 * @property {Edit} [saved] What this tab has saved, in case another program writes over it
 * @property {(Edit & {pieces: string[][]})[]} overwritten Saves that the disk no longer has
 * @property {string[][]} [theirs] What has changed on disk under unsaved text
 * @property {number} [ownMarks] After a clash, how many lines like git's marks are the text's own
 *
 * @typedef {object} PromptView
 * @property {Values} [values]
 * @property {Values[]} [replaced] Those before each "Fill in", the latest last
 * @property {string} [variant]
 * @property {string} [version] The one that the editor was last taken to
 * @property {string} [path] The open file
 *
 * @typedef {object} Job
 * @property {"ask" | "eval"} kind
 * @property {"running" | "done" | "failed" | "stopped"} state
 * @property {string} id
 * @property {string} server
 * @property {string} name
 * @property {string} digest
 * @property {number} done
 * @property {number} total
 * @property {string} error
 * @property {{text: string, about: string, problems: string[], calls: string[][], fields?: string[][]}} [answer]
 */

export const state = {
  /** @type {{folder: string, errors: number, warnings: number} | undefined} */
  project: undefined,
  /** @type {Job[]} As the server last told */
  jobs: [],
  /** @type {Record<string, OpenFile>} By path */
  files: {},
  /** @type {Record<string, PromptView>} By `server/name` */
  prompts: {},
  /** @type {Record<string, Record<string, string | boolean>>} What was typed in each unfinished dialog, by the field's index */
  dialogs: {},
  /** @type {{key: string, label: string} | undefined} The last write that can be undone */
  undo: undefined,
  model: "",
};

/** @type {(() => void)[]} */
const listeners = [];
let storageKey = "", timer = 0;

/** @param {() => void} listener */
export const subscribe = (listener) => listeners.push(listener);

/** Call it after any change of the state. @param {Partial<typeof state>} [changes] */
export function update(changes) {
  Object.assign(state, changes);
  clearTimeout(timer);
  timer = setTimeout(persist, 300);
  for (const listener of listeners) listener();
}

/** @param {string} folder */
export function restore(folder) {
  if (storageKey) return;
  storageKey = `studio of ${folder}`;
  Object.assign(state, JSON.parse(sessionStorage[storageKey] ?? "{}"), { model: localStorage[storageKey] ?? "" });
}

/** @param {string} model */
export function chooseModel(model) {
  localStorage[storageKey] = model;
  update({ model });
}

/** Returns whether all that was typed has fitted. */
function persist() {
  const { files, prompts, dialogs, undo } = state;
  const bare = unsaved().map(([path, file]) => [path, { ...file, undo: [], redo: [] }]);
  for (const kept of storageKey ? [files, Object.fromEntries(bare)] : []) {
    try {
      sessionStorage[storageKey] = JSON.stringify({ files: kept, prompts, dialogs, undo });
      return true;
    } catch {} // too large
  }
  return !storageKey;
}

export const unsaved = () => Object.entries(state.files).filter(([, file]) => file.text !== file.base);

/** The unsaved text by path, without that of files that have gone. */
export const drafts = () => Object.fromEntries(unsaved().filter(([, file]) => file.digest).map(([path, file]) => [path, file.text]));

/** @param {Named} prompt */
export function viewOf({ server, name }) {
  state.prompts[`${server}/${name}`] ??= {};
  return state.prompts[`${server}/${name}`];
}

/** @param {Job["kind"]} kind @param {Named} prompt */
export const jobOf = (kind, { server, name }) => state.jobs.find((job) => job.kind === kind && job.server === server && job.name === name);

addEventListener("pagehide", persist);
// Closing the tab would empty its storage.
addEventListener("beforeunload", (event) => (!persist() || unsaved().length) && event.preventDefault());
