// Open files: their unsaved text and its history, saving, and changes on disk meanwhile.
import { api } from "./api.js";
import { button, h, notice } from "./dom.js";
import { drafts, state, update } from "./store.js";

/** @import {OpenFile, Splice} from "./store.js" */

const MOST_STEPS = 500;
const ONE_STEP_MS = 700;

/** @type {Promise<any>} */
let turn = Promise.resolve();

/** A read that overtook a save would take that for somebody else's change. @param {() => Promise<any>} work */
function inTurn(work) {
  turn = turn.catch(() => {}).then(work).finally(() => update());
  return turn;
}

/** What was typed ends at the caret, also where the text repeats itself.
 * @param {string} old @param {string} text @returns {Splice} */
function spliceOf(old, text, caret = 0) {
  const most = Math.min(old.length, text.length);
  let at = 0, end = 0;
  while (end < Math.min(most, text.length - caret) && old[old.length - 1 - end] === text[text.length - 1 - end]) end++;
  while (at < most - end && old[at] === text[at]) at++;
  return { at, removed: old.slice(at, old.length - end), added: text.slice(at, text.length - end), time: 0 };
}

/** Where the caret belongs after a change that was made elsewhere. @param {OpenFile} file @param {Splice} splice */
function followed({ text, caret }, { at, removed, added }) {
  if (caret <= at) return caret;
  if (caret >= at + removed.length) return caret + added.length - removed.length;
  // Between two changes, the text around it shows the place.
  for (const reach of [200, 40, 10]) {
    const from = Math.max(at, caret - reach), found = added.indexOf(text.slice(from, Math.min(caret + reach, at + removed.length)));
    if (found >= 0) return at + found + caret - from;
  }
  return Math.min(caret, at + added.length);
}

/** Every change goes through here, so every change can be undone. With `caret`, it was typed.
 * @param {OpenFile} file @param {string} text @param {number} [caret] */
export function setText(file, text, caret) {
  if (text === file.text) return;
  const splice = spliceOf(file.text, text, caret), last = file.undo.at(-1);
  if (caret !== undefined && splice.added.length === 1) splice.time = Date.now();
  const goesOn = last && splice.time && splice.time - last.time < ONE_STEP_MS && !splice.removed && splice.at === last.at + last.added.length;
  if (goesOn) Object.assign(last, { added: last.added + splice.added, time: splice.time });
  else file.undo = [...file.undo.slice(-MOST_STEPS), splice];
  Object.assign(file, { caret: caret ?? followed(file, splice), text, redo: [] });
}

/** @param {OpenFile} file @param {"undo" | "redo"} way */
export function step(file, way) {
  const splice = file[way].pop();
  if (!splice) return;
  const { at, removed, added } = splice;
  file.text = file.text.slice(0, at) + removed + file.text.slice(at + added.length);
  file.caret = at + removed.length;
  file[way === "undo" ? "redo" : "undo"].push({ at, removed: added, added: removed, time: 0 });
}

/** @param {string} path */
export const reread = (path) => inTurn(async () => {
  const disk = await api("read", { path });
  state.files[path] ??= { base: disk.text, digest: disk.digest, text: disk.text, caret: 0, scroll: 0, undo: [], redo: [], overwritten: [] };
  const file = state.files[path];
  if (disk.digest === file.digest) return delete file.theirs;
  if (file.saved && disk.digest) {
    const both = await api("merge", { path, ...file.saved });
    // Lines that were only added beside the saved ones clash too, but cost nothing.
    const hasLost = both.lost.some(([kind]) => kind === "removed");
    if (both.clash ? hasLost : both.text !== both.disk) {
      file.overwritten.push({ ...file.saved, pieces: both.lost });
      delete file.saved;
    }
  }
  if (!disk.digest || file.base === disk.text) {
    // A file that is gone may come back, as after a switch of branches, so its texts are kept.
    Object.assign(file, { digest: disk.digest, theirs: undefined });
  } else if (file.text === file.base || file.text === disk.text) {
    setText(file, disk.text);
    Object.assign(file, { base: disk.text, digest: disk.digest, theirs: undefined });
  } else {
    file.theirs = (await api("merge", { path, base: file.base, text: file.text })).theirs;
  }
});

/** Those that hold something of the user's. */
export function rereadOwn() {
  const own = Object.entries(state.files).filter(([, file]) => file.saved || file.text !== file.base);
  return Promise.allSettled(own.map(([path]) => reread(path)));
}

/** @param {string} path */
export const save = (path) => inTurn(async () => {
  const file = state.files[path], { base, text } = file;
  if (text === base && file.digest) return;
  const { digest } = await api("save", { path, digest: file.digest, text, own_marks: file.ownMarks });
  Object.assign(file, { base: text, digest, ownMarks: undefined, saved: { base: file.saved?.base ?? base, text } });
});

/** For a dialog whose work needs these files saved. */
export function saveFirst(paths = Object.keys(drafts())) {
  async function saveAll() {
    for (const path of paths) await save(path);
    element.closest("form").querySelector("input, .primary").focus();
    element.remove();
  }
  const element = notice("warning", h("div.row", h("span.grow", `This needs your edits of ${paths.join(", ")} to be saved.`), button("Save my edits", saveAll)));
  return paths.length > 0 && element;
}

/** Joins the unsaved text with the disk's, or a lost save with the open text. Returns the line of a clash.
 * @param {string} path @param {OpenFile["overwritten"][0]} [lost] */
export const merge = (path, lost) => inTurn(async () => {
  const file = state.files[path], { base, text } = file;
  const both = await api("merge", lost ? { path, base: lost.base, text: lost.text, other: text } : { path, base, text });
  if (text !== file.text) throw new Error("The text has just changed. Try again.");
  setText(file, both.text);
  if (both.clash) file.ownMarks = Math.min(both.own_marks, file.ownMarks ?? Infinity);
  if (lost) file.overwritten = file.overwritten.filter((each) => each !== lost);
  else Object.assign(file, { base: both.disk, digest: both.digest, theirs: undefined });
  return both.clash;
});

/** Undo brings the text back. @param {string} path */
export async function discard(path) {
  const file = state.files[path];
  setText(file, file.base);
  delete file.ownMarks;
  await reread(path).catch(() => {});
}

/** Makes unsaved text of what the server has worked out from `sent`.
 * @param {Record<string, string>} texts @param {Record<string, string>} sent */
export async function adopt(texts, sent) {
  for (const path in texts) await reread(path);
  for (const path in texts) {
    if (state.files[path].text !== (sent[path] ?? state.files[path].base)) throw new Error("The text has just changed. Try again.");
  }
  for (const path in texts) setText(state.files[path], texts[path]);
  update();
}

/** Offers to undo a write of the studio's own, which is no other program's.
 * @param {{undo: string}} reply @param {string} label */
export function wrote({ undo }, label) {
  update({ undo: { key: undo, label } });
}

/** For work that rewrites saved files on purpose, so that it counts as no overwriting. @param {() => Promise<any>} work */
export const rewriting = (work) => inTurn(async () => {
  const reply = await work();
  for (const [path, file] of Object.entries(state.files)) {
    if (!file.saved) continue;
    // What is on disk now is the user's own, and stays guarded.
    const disk = await api("read", { path }).catch(() => undefined);
    file.saved = disk?.digest ? { base: file.saved.base, text: disk.text } : undefined;
  }
  return reply;
});
