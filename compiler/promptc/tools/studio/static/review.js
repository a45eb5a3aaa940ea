// Runs test cases, and shows each changed golden file for a person to accept.
import { api } from "./api.js";
import { badge, button, comparison, counted, diagnostics, dialog, fileLink, fill, h, loading, notice, promptLink, serial } from "./dom.js";
import { wrote } from "./drafts.js";
import { state, update } from "./store.js";

/** @import {Named} from "./store.js" */

const STATUS = { failed: "error", changed: "warning", new: "accent", skipped: "plain", passed: "good" };
const keyOf = (each) => `${each.server} ${each.id}`;
const urgency = (each) => Object.keys(STATUS).indexOf(each.status);
const PAGE = 50;
const AHEAD = `A pull request still needs what promptc ci reports below, against the last commit.
A breaking change needs a new version of its prompt, or the line "Promptc-Allow: NAME" at the end of the commit's message.`;

/** Of one prompt or, with `{}`, of the whole project, where passing cases are only counted.
 * @param {Partial<Named>} scope @param {(each: any) => any} [tryCase] */
export function reviewPane(scope, tryCase) {
  const progress = h("div"), list = h("div.stack", loading("Running the cases"));
  const later = h("div.stack"), element = h("div.stack", list, progress, later);
  // An accepted change keeps its place, so that no other slides under the pointer.
  const accepted = new Map();
  let limit = PAGE, found, isLarge = false, isStale = false;

  const run = serial(async () => {
    const all = { cases: /** @type {any[]} */ ([]), passed: 0 };
    isStale = false;
    list.ariaBusy = "true";
    try {
      for (let start = 0; start !== null; ) {
        const part = await api("review", { ...scope, start });
        Object.assign(all, part, { cases: [...all.cases, ...part.cases], passed: all.passed + part.passed });
        start = part.next;
        if (start === null) break;
        if (!element.isConnected) return;
        isLarge = true;
        progress.replaceChildren(h("progress", { max: part.total, value: start, "aria-label": "Prompts tested" }));
      }
      for (const each of all.cases) if (each.status !== "passed") accepted.delete(keyOf(each));
      found = all;
      show();
      if (!scope.name) lookAhead();
    } catch (error) {
      fill(list, error.message, () => notice("error", error.message));
    } finally {
      list.ariaBusy = "false";
      progress.replaceChildren();
    }
  });

  // Passing tests are not all that a pull request needs.
  const lookAhead = serial(async () => {
    const isSettled = !found.errors.length && !found.cases.length && !found.orphans.length;
    later.replaceChildren(isSettled ? loading("Checking what a pull request needs") : "");
    if (!isSettled) return;
    const { report } = await api("ci").catch((error) => ({ report: error.message }));
    later.replaceChildren(report && h("section.card.padded", { "aria-label": "Pull request" }, notice("warning", AHEAD), h("pre", report)));
  });

  // A large project takes seconds, so it is not run again after every save.
  function refresh() {
    if (!isLarge || !found) return run();
    isStale = true;
    show();
  }

  async function accept(cases) {
    try {
      const reply = await api("accept", { cases: cases.map(({ server, name, id, digest }) => ({ server, name, id, digest })) });
      for (const each of cases) accepted.set(keyOf(each), { ...each, undo: reply.undo, others: cases.length - 1 });
      wrote(reply, `Accepted ${counted(cases.length, "golden file")}`);
      show();
    } finally {
      if (!isLarge) await run();
    }
  }

  async function undo(key) {
    await api("undo", { key });
    if (state.undo?.key === key) update({ undo: undefined });
    await run();
  }

  function card(each) {
    const title = h("h2.grow", scope.name ? null : [h("a", { href: promptLink(each, "tests") }, each.name), " · "], each.case, h("small", ` ${each.version}${each.variant ? `, variant ${each.variant}` : ""}`));
    const note = (place) => notice(each.status === "failed" ? "error" : "info", place.text, "\n", h("a.place", { href: fileLink(place) }, `${place.path}:${place.line}`));
    return h("section.card.padded.slim", { "aria-label": each.id },
      h("div.row", each.undo ? badge("accepted", "good") : badge(each.status, STATUS[each.status]), title,
        tryCase && button("Try", () => tryCase(each)),
        each.undo && button(each.others ? `Undo all ${each.others + 1}` : "Undo", () => undo(each.undo), "once"),
        each.digest && button(each.undo ? "Accepted" : "Accept", () => accept([each]), "primary.once", { id: `accept-${keyOf(each)}`, ariaDisabled: !!each.undo })),
      each.notes.map(note),
      each.pieces && comparison(each.pieces));
  }

  // The words are those that `promptc test` would end with.
  function verdict(open, failed) {
    const { errors, orphans, total } = found;
    if (isStale) return notice("info", h("div.row", h("span.grow", "Files have changed since this run."), button("Run again", run)));
    if (errors.length) return notice("error", "The tests fail: the saved files have errors, which may hide prompts and their cases.");
    if (!total) return notice("error", "The tests fail: there is no prompt to test.");
    if (open.length || failed.length || orphans.length) return notice("warning", "The tests fail until all of this is settled.");
    return notice("good", "Nothing to review. The tests pass.");
  }

  function show() {
    const { orphans, errors, passed } = found;
    const rest = found.cases.filter((each) => !accepted.has(keyOf(each)));
    const cases = [...rest, ...accepted.values()].sort((a, b) => urgency(a) - urgency(b) || keyOf(a).localeCompare(keyOf(b)));
    const drawn = cases.slice(0, limit), seen = drawn.filter((each) => each.digest && !each.undo);
    const open = rest.filter((each) => each.digest), failed = rest.filter((each) => !each.digest && each.status !== "passed");
    const all = () => dialog(`Accept ${counted(seen.length, "change")}?`, h("p", "Each result on this page becomes the golden file of its case."), "Accept them", () => accept(seen));
    const prune = () => dialog(`Delete ${counted(orphans.length, "golden file")}?`, h("p", "No test case has these any more."), "Delete them", async () => {
      wrote(await api("prune", { paths: orphans }), `Deleted ${counted(orphans.length, "golden file")}`);
    });
    const more = () => {
      limit += PAGE;
      show();
    };
    const tally = [`${passed.toLocaleString("en")} passed`, open.length > 0 && `${open.length.toLocaleString("en")} to review`, failed.length > 0 && `${failed.length} failed`];
    fill(list, [found, limit, isStale, [...accepted.keys()]], () => [
      h("div.outcome", { role: "status" }, verdict(open, failed)),
      h("div.row.tally", h("p.grow", tally.filter(Boolean).join(" · ")), seen.length > 1 && button(seen.length < open.length ? `Accept the ${seen.length} shown` : "Accept all", all)),
      diagnostics(errors),
      drawn.map(card),
      cases.length > limit && button("Show more", more),
      orphans.length > 0 && h("section.card.padded", h("div.row", h("h2.grow", "Golden files without a case"), button("Delete", prune)), h("pre", orphans.join("\n"))),
    ]);
  }

  return { element, refresh };
}
