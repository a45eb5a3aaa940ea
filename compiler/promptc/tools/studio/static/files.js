// The editor's pane: a tab for each file, what has happened on disk, and the diagnostics.
import { api } from "./api.js";
import { badge, button, comparison, counted, diagnostics, dialog, fill, h, loading, notice, select, serial, toast } from "./dom.js";
import { adopt, discard, merge, reread, save } from "./drafts.js";
import { editor } from "./editor.js";
import { drafts, state, update } from "./store.js";

/** @import {OpenFile, Place} from "./store.js" */

/** @param {{path?: string}} view Where the store keeps which file is open */
export function filesPane(view) {
  let wanted = /** @type {Place | undefined} */ (undefined), problem = "", own = /** @type {string[]} */ ([]), shared = own;
  /** @type {Map<string, ReturnType<typeof editor>>} */
  const editors = new Map();
  const tabs = h("div.files"), status = h("div.row.tight"), alert = h("div"), slot = h("div.slot", loading()), below = h("div.below");
  const saver = button("Save", write, "primary", { id: "save", title: "Ctrl+S" });
  const element = h("section.card.pane", { "aria-label": "Editor" }, h("div.toolbar", tabs, status, saver), alert, slot, below);
  const pathNow = () => view.path ?? "";

  const refresh = serial(async () => {
    const path = pathNow();
    if (!path) return;
    problem = await reread(path).then(() => "", (error) => error.message);
    if (path !== view.path) return;
    // Unsaved text stays in reach whatever has become of its file.
    const file = state.files[path];
    if (file && !editors.has(path)) {
      const complete = async (/** @type {string} */ before) => (await api("complete", { path, before, drafts: drafts() })).offers;
      editors.set(path, editor(`Text of ${path}`, file, complete));
    }
    const shown = editors.get(path);
    draw();
    if (slot.firstChild !== shown?.element) slot.replaceChildren(shown?.element ?? "");
    if (!shown || !element.isConnected) return;
    if (wanted?.line) shown.reveal(wanted);
    else if (!shown.element.scrollTop) shown.resume();
    wanted = undefined;
    check();
  });

  const check = serial(async () => {
    const path = pathNow(), file = state.files[path], { text } = file;
    if (!file.digest) return fill(below, null, () => []);
    try {
      const { found, elsewhere, errors: others } = await api("check", { path, drafts: drafts() });
      if (path !== view.path || text !== file.text) return;
      editors.get(path)?.mark(found);
      const all = [...found, ...elsewhere];
      const fine = () => others ? notice("warning", h("a", { href: "#/problems" }, `Other files have ${counted(others, "error")}.`)) : h("p.fine", "No problems. Ctrl+Space offers what can be written here.");
      fill(below, [all, others], () => diagnostics(all, open, fix) || fine());
    } catch (error) {
      fill(below, error.message, () => notice("error", error.message));
    }
  });

  async function fix({ path, line, message }, title) {
    const sent = drafts();
    await adopt((await api("fix", { path, line, message, title, drafts: sent })).texts, sent);
    document.getElementById("text")?.focus();
  }

  async function write() {
    const path = pathNow();
    await save(path).finally(refresh);
    toast(`Saved ${path}`);
  }

  /** @param {OpenFile["overwritten"][0]} [lost] */
  async function keepBoth(lost) {
    const line = await merge(pathNow(), lost);
    toast(line ? "Both changed the same lines. Keep what you want between the marks." : "Merged. Look it over, and save.");
    await open({ path: pathNow(), line: line || undefined, column: 1 });
  }

  function askToDiscard() {
    dialog("Discard your edits?", h("p", `${pathNow()} goes back to its saved text.`), "Discard", () => discard(pathNow()));
  }

  function drawTabs() {
    const path = pathNow(), dirty = Object.keys(drafts()), all = [...new Set([...own, path])];
    const others = shared.filter((each) => !all.includes(each));
    const tab = (/** @type {string} */ each) =>
      button([each.split("/").at(-1), dirty.includes(each) && h("i.dot")], () => open({ path: each }), "tab", { id: `file-${each}`, title: each, ariaPressed: each === path });
    const onchange = ({ target }) => open({ path: target.value });
    fill(tabs, [all, others, dirty, path], () => [
      all.map(tab),
      others.length > 0 && select({ id: "shared", "aria-label": "Other files", onchange }, [["", "Other files"], ...others.map((each) => [each, each])]),
    ]);
  }

  function draw() {
    /** @type {OpenFile | undefined} */
    const file = state.files[pathNow()];
    const isDirty = file?.text !== file?.base, isGone = file?.digest === "";
    const forget = (lost) => {
      file.overwritten = file.overwritten.filter((each) => each !== lost);
      update();
    };
    editors.get(pathNow())?.draw();
    drawTabs();
    saver.ariaDisabled = !(isDirty || isGone);
    fill(status, isDirty, () => isDirty && [badge("Unsaved", "warning"), button("Discard", askToDiscard)]);
    fill(alert, [view.path, problem, file?.theirs, isGone, file?.overwritten.length], () => [
      problem && notice("error", problem),
      isGone && notice("warning", "This file is no longer on disk, so no prompt uses this text. Saving makes it again. If it was renamed, copy your text to the new file instead."),
      file?.theirs && notice("warning",
        h("div.row", h("b.grow", "This file changed on disk while you were editing."), button("Keep both", () => keepBoth(), "primary")),
        comparison(file.theirs)),
      file?.overwritten.map((lost) => notice("warning",
        h("div.row", h("b.grow", "Another program wrote over what you saved."), button("Bring mine back", () => keepBoth(lost), "primary"), button("Let it go", () => forget(lost))),
        comparison(lost.pieces))),
    ]);
  }

  /** Takes effect at the next refresh. @param {Place} place */
  function aim(place) {
    if (!own.includes(place.path)) own = [...own, place.path];
    wanted = place;
    view.path = place.path;
  }

  /** @param {Place} place */
  function open(place) {
    aim(place);
    return refresh();
  }

  /** @param {string[]} files @param {string[]} others */
  function offer(files, others) {
    [own, shared] = [[...new Set([...files, ...own])], others];
  }

  return { element, refresh, draw, aim, open, offer };
}
