// Builds elements. Strings only ever become text nodes; the page's policy forbids the rest.
import { state, update } from "./store.js";

/** @import {Named, Place} from "./store.js" */

export const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** h("p.note", {title: "…", onclick: …}, children)
 * @param {string} selector @param {any[]} children @returns {any} */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  element.append(nodes(children));
  for (const [key, value] of Object.entries(properties)) {
    if (value == null) continue;
    if (key === "style") Object.assign(element.style, value);
    else if (key.includes("-") || key === "list") element.setAttribute(key, value);
    else element[key] = value;
  }
  return element;
}

/** @param {any} children */
function nodes(children) {
  const fragment = new DocumentFragment();
  for (const child of [children].flat(Infinity)) if (child) fragment.append(child);
  return fragment;
}

const drawn = new WeakMap();

const STOPS = "a, button, input, select, textarea, summary";

/** Redraws only if `data` has changed, so a refresh disturbs no selection, and keeps the focus.
 * @param {Element} element @param {unknown} data @param {() => unknown} build */
export function fill(element, data, build) {
  const key = JSON.stringify(data ?? null);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  const stops = () => /** @type {any[]} */ ([...element.querySelectorAll(STOPS)]);
  const was = /** @type {any} */ (document.activeElement), index = element.contains(was) ? stops().indexOf(was) : -1;
  element.replaceChildren(nodes(build()));
  if (index < 0) return;
  // Only the same control, as a second Enter must not press another.
  const name = (each) => each.ariaLabel ?? each.textContent;
  const twin = was.isConnected ? was : was.id ? byId(was.id) : [stops()[index]].find((each) => each && name(each) === name(was));
  if (twin) twin.focus({ preventScroll: true });
  else focusNear(element);
  if (twin && typeof was.selectionStart === "number") twin.setSelectionRange?.(was.selectionStart, was.selectionEnd);
}

/** The next Tab then goes on from here, and not from the top of the page. @param {Element} element */
function focusNear(element) {
  const near = /** @type {HTMLElement} */ (element.closest("section, aside") ?? byId("page"));
  near.tabIndex = -1;
  near.focus({ preventScroll: true });
}

/** Runs one call at a time. Calls that come meanwhile become one more.
 * @param {() => Promise<unknown>} work @returns {() => Promise<void>} */
export function serial(work) {
  let running, again;
  return () => {
    again = true;
    running ??= (async () => {
      try {
        while (again) {
          again = false;
          await work();
        }
      } finally {
        running = null;
      }
    })();
    return running;
  };
}

/** Keeps an element filled with what `draw` makes of `get()`, or with why that failed.
 * @param {Element} element @param {() => Promise<any>} get @param {(data: any) => unknown} draw */
export function live(element, get, draw) {
  element.append(loading());
  return serial(async () => {
    element.ariaBusy = "true";
    try {
      const data = await get();
      fill(element, data, () => draw(data));
    } catch (error) {
      fill(element, error.message, () => notice("error", error.message));
    }
    element.ariaBusy = "false";
  });
}

/** @param {number} n @param {string} noun */
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const loading = (text = "Loading") => h("p.loading", { role: "status" }, `${text}…`);
/** @param {string} text */
export const badge = (text, kind = "plain") => h(`span.badge.${kind}`, text);
/** @param {string} title @param {unknown[]} text */
export const empty = (title, ...text) => h("div.empty", h("h2", title), h("p", text));
/** @param {"error" | "warning" | "info" | "good"} kind @param {unknown[]} content */
export const notice = (kind, ...content) =>
  h(`div.notice.${kind}`, { role: kind === "error" ? "alert" : null }, content);

/** @param {string} label @param {Element} input */
export const labelled = (label, input) => h("label.field", label, input);
/** The lines that are not blank. @param {HTMLTextAreaElement} area */
export const linesOf = (area) => area.value.split("\n").filter((line) => line.trim());

/** @param {string[]} headings @param {unknown[][]} rows */
export function table(headings, rows) {
  const head = h("thead", h("tr", headings.map((text) => h("th", { scope: "col" }, text))));
  const body = h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))));
  return h("div.scroll", { tabIndex: 0 }, h("table", head, body));
}

/** @param {object} properties @param {string[][]} choices Pairs of a value and its label @param {string} [value] */
export function select(properties, choices, value) {
  const options = choices.map(([each, label]) => h("option", { value: each }, label));
  return h("select", { ...properties, value: value ?? "" }, options);
}

/** @param {string} text */
export function toast(text, kind = "good") {
  const element = h(`p.toast.${kind}`, text);
  byId("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), kind === "good" ? 3500 : 10000);
}

/** It cannot be pressed again while its work runs, and says why that failed. Unlike `disabled`,
 * `ariaDisabled` lets it keep the focus. Of the kind `once`, it takes no second click of a double click.
 * @param {unknown} label @param {() => unknown} work @param {object} properties */
export function button(label, work, kind = "plain", properties = {}) {
  /** @param {MouseEvent} event */
  async function onclick(event) {
    if (element.ariaBusy === "true" || element.ariaDisabled === "true" || (event.detail > 1 && element.matches(".once"))) return;
    element.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      toast(error.message, "error");
    }
    element.ariaBusy = "false";
  }
  const element = h(`button.${kind}`, { type: "button", onclick, ...properties }, label);
  return element;
}

/** Stays open, with the reason, if `work` fails. Until that or Cancel ends it, it opens again with what was typed.
 * @param {string} title @param {unknown} content @param {string} verb @param {() => Promise<unknown>} work @param {Named} [prompt] */
export function dialog(title, content, verb, work, prompt) {
  const problem = h("div"), key = [title, prompt?.server, prompt?.name].join("/");
  function end() {
    delete state.dialogs[key];
    element.close();
    update();
  }
  const submit = h("button.primary", verb);
  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaBusy === "true") return;
    submit.ariaBusy = "true";
    try {
      await work();
      end();
    } catch (error) {
      problem.replaceChildren(notice("error", error.message));
    }
    submit.ariaBusy = "false";
  }
  const actions = h("div.row.end", button("Cancel", end), submit);
  const form = h("form.stack", { onsubmit }, h("h2", title), content, problem, actions);
  const fields = [...form.querySelectorAll("input, select, textarea")], held = (field) => (field.type === "checkbox" ? "checked" : "value");
  const read = () => fields.map((field) => field[held(field)]), first = read();
  for (const [index, value] of Object.entries(state.dialogs[key] ?? {})) if (fields[index]) fields[index][held(fields[index])] = value;
  // Only what was changed, as the spec may have other values by the next time.
  form.oninput = form.onchange = () => {
    state.dialogs[key] = Object.fromEntries([...read().entries()].filter(([index, value]) => value !== first[index]));
    update();
  };
  function onclose() {
    element.remove();
    if (document.activeElement === document.body) byId("page").focus({ preventScroll: true });
  }
  const element = h("dialog", { "aria-label": title, onclose }, form);
  document.body.append(element);
  element.showModal();
  return element;
}

/** A very long text would stall the page, so its rest waits for a click. @param {string} text */
export function longText(text, shown = 50_000) {
  const element = h("pre", text.slice(0, shown));
  const rest = `Show all ${counted(text.length, "character")}`;
  if (text.length > shown) element.append("\n", button(rest, () => element.replaceChildren(text)));
  return element;
}

/** Two texts compared word by word. Long equal stretches are folded. @param {string[][]} pieces */
export function comparison(pieces) {
  const piece = (/** @type {string[]} */ [kind, text], /** @type {number} */ index) => {
    if (kind !== "same") return h(kind === "added" ? "ins" : "del", text.replace(/^\n|\n$/g, "↵\n"));
    const lines = text.split("\n");
    const [from, to] = [index > 0 ? 3 : 0, lines.length - (index < pieces.length - 1 ? 3 : 0)];
    if (to - from < 6 || pieces.length === 1) return text;
    const unfold = () => fold.replaceWith(lines.slice(from, to).join("\n"));
    const fold = button(`${counted(to - from, "line")} without a change`, unfold, "fold");
    return [lines.slice(0, from).map((line) => `${line}\n`), fold, lines.slice(to).map((line) => `\n${line}`)];
  };
  return h("pre.comparison", { tabIndex: 0 }, pieces.map(piece));
}

/** @param {Named} prompt @param {string} [version] */
export const promptLink = ({ server, name }, tab = "try", version) =>
  `#/prompt/${server}/${name}${version ? `@${encodeURIComponent(version)}` : ""}/${tab}`;
/** @param {Place} place */
export const fileLink = ({ path, line }) => `#/file/${encodeURIComponent(path)}/${line ?? ""}`;

/** `open` takes the place of the link to the file's own page.
 * @param {any[]} found @param {(place: Place) => unknown} [open] @param {(each: any, title: string) => unknown} [fix] */
export function diagnostics(found, open, fix) {
  const item = (each) => {
    const onclick = (/** @type {Event} */ event) => {
      if (open) event.preventDefault();
      open?.(each);
    };
    const place = h("a.place", { href: fileLink(each), onclick }, `${each.path}:${each.line}`);
    const fixes = fix && each.fixes.map((title) => button(title, () => fix(each, title), "small.once"));
    const words = h("div", h("p", each.message), h("p.quiet", each.hint), h("div.row", place, fixes));
    return h("li", badge(each.severity, each.severity), words);
  };
  return found.length > 0 && h("ul.diagnostics", { "aria-label": "Problems" }, found.map(item));
}
