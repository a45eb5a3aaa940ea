// The shell: its sections, the router, and following the disk.
import { api, enter, follow, livePane } from "./api.js";
import { badge, button, byId, counted, diagnostics, empty, fileLink, fill, h, promptLink, serial, toast } from "./dom.js";
import { rereadOwn, rewriting } from "./drafts.js";
import { filesPane } from "./files.js";
import { finder } from "./finder.js";
import { promptPage } from "./prompt.js";
import { resultsPage } from "./results.js";
import { reviewPane } from "./review.js";
import { drafts, restore, state, subscribe, unsaved, update } from "./store.js";

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {Element} element
 * @property {() => unknown} refresh Asks the server again
 * @property {() => void} [draw] Shows the store as it is now
 * @property {(...rest: string[]) => void} [show] With this, it outlives a change of the route's rest
 */

const main = byId("page");
/** @type {(Page & {key: string}) | undefined} */
let page;
let disk = "", lastDrafts = drafts(), timer = 0;

/** A page about the saved files. @param {string} title @param {string} about @returns {Page} */
function titled(title, about, { element, refresh }) {
  const source = h("div"), head = h("header.head", h("div.row", h("h1", title), source), h("p.quiet", about));
  const draw = () => {
    const hasEdits = unsaved().length > 0;
    fill(source, hasEdits, () => (hasEdits ? badge("Saved text, without your edits", "warning") : badge("Saved text")));
  };
  return { title, refresh, draw, element: h("div.page", head, h("div.sheet", element)) };
}

function homePage() {
  const server = ({ name, title, description, prompts }) =>
    h("section.card.padded", h("h2", title ?? name), h("p.quiet.grow", description),
      h("div", button(`List ${counted(prompts, "prompt")}`, () => library.narrow({ server: name }), "link")));
  const keys = [["/", "search"], ["↑ ↓", "move in the list"], ["Enter", "open"], ["Ctrl S", "save"]];
  const draw = ({ servers }) => [
    h("div.columns", servers.map(server)),
    h("p.row.quiet", keys.map(([key, job]) => h("span", h("kbd", key), ` ${job}`))),
  ];
  const about = "Pick a prompt to try it, edit it or ask a model. Whatever you save goes into the project's files.";
  return titled("Your prompts", about, livePane("project", {}, draw));
}

function problemsPage() {
  const draw = ({ found, more }) => [
    diagnostics(found) || empty("No problems", "The compiler accepts every file."),
    more > 0 && h("p.quiet", `${more.toLocaleString("en")} more follow once these are mended.`),
  ];
  return titled("Problems", "What the compiler finds in the saved files.", livePane("problems", {}, draw));
}

/** @param {string} path @returns {Page} */
function filePage(path) {
  const pane = filesPane({ path });
  const show = (/** @type {string} */ line) => pane.aim({ path, line: Number(line) || undefined, column: 1 });
  return { title: path, show, refresh: pane.refresh, draw: pane.draw, element: h("div.page", h("h1.unseen", path), h("div.split.whole", pane.element)) };
}

/** How many steps of the route name the page, and what makes it.
 * @type {Record<string, [number, (...names: string[]) => Page]>} */
const PAGES = {
  "": [0, homePage],
  prompt: [2, promptPage],
  file: [1, filePage],
  problems: [0, problemsPage],
  review: [0, () => titled("Review", "A golden file holds the text that a test case last gave. Accept a change if it is meant.", reviewPane({}))],
  results: [0, () => titled("All results", "How variants do with real users, and prompts with a model.", resultsPage())],
};

function lostPage() {
  const element = empty("There is no such page", h("a", { href: "#/" }, "Back to the prompts"));
  return { title: "Not found", element, refresh() {} };
}

function route() {
  document.querySelector("dialog")?.close();
  // A version's pin belongs to the rest of the route, so that the page stays.
  const hash = location.hash.replace(/^(#\/prompt\/[^/]+\/[^/@]+)(?:@([^/]*))?/, "$1/$2");
  let steps = ["lost"];
  try {
    steps = hash.slice(2).split("/").map(decodeURIComponent);
  } catch {} // a link that was cut off
  const [kind, ...rest] = steps;
  const [length, make] = Object.hasOwn(PAGES, kind) ? PAGES[kind] : [0, lostPage];
  const names = rest.splice(0, length);
  const key = [kind, ...names].join("/");
  if (page?.key !== key) {
    const hadFocus = main.contains(document.activeElement);
    page = Object.assign(make(...names), { key });
    main.replaceChildren(page.element);
    if (hadFocus) main.focus();
    main.scrollTop = 0;
    document.title = `${page.title} · promptc studio`;
  }
  document.body.dataset.section = kind;
  library.mark(kind === "prompt" ? names.join("/") : "");
  page.show?.(...rest);
  page.refresh();
  draw();
}

function drawSections() {
  const { errors = 0, warnings = 0 } = state.project ?? {};
  const here = document.body.dataset.section?.replace("prompt", "");
  const edited = unsaved().map(([path]) => path), lost = Object.keys(state.files).filter((path) => state.files[path].overwritten.length);
  const busy = state.jobs.filter((job) => job.state === "running").map((job) => promptLink(job, job.kind === "ask" ? "try" : "results"));
  const link = (kind, ...content) =>
    h("a", { id: `to-${kind}`, href: `#/${kind}`, "aria-current": kind === here ? "page" : null }, content);
  fill(byId("sections"), [here, errors, warnings, edited, lost, busy], () => [
    link("", "Prompts"),
    link("review", "Review"),
    link("results", "All results"),
    link("problems", "Problems", errors + warnings > 0 && badge(`${errors || warnings}`, errors ? "error" : "warning")),
    h("div.pending",
      busy.length > 0 && h("a", { href: busy[0] }, badge(`${busy.length} running`, "accent")),
      lost.length > 0 && h("a", { href: fileLink({ path: lost[0] }) }, badge(`${lost.length} overwritten`, "error")),
      edited.length > 0 && h("a", { href: fileLink({ path: edited[0] }) }, badge(`${edited.length} unsaved`, "warning"))),
  ]);
}

function drawUndo() {
  const { undo } = state, close = () => update({ undo: undefined });
  async function back() {
    await rewriting(() => api("undo", { key: undo?.key }));
    close();
    toast("Undone");
  }
  fill(byId("undo"), undo, () => undo && [h("span.grow", undo.label), button("Undo", back, "small"), button("×", close, "icon", { "aria-label": "Dismiss" })]);
}

function draw() {
  if (!page) return;
  drawSections();
  drawUndo();
  page.draw?.();
  const now = drafts();
  if (Object.keys({ ...now, ...lastDrafts }).some((path) => now[path] !== lastDrafts[path])) {
    lastDrafts = now;
    clearTimeout(timer);
    timer = setTimeout(() => page?.refresh(), 150);
  }
}

const diskChanged = serial(async () => {
  await page?.refresh(); // first, as it is what the user looks at
  const project = await api("project").catch(() => state.project);
  if (project) restore(project.folder);
  await rereadOwn();
  if (!page && project) {
    lastDrafts = drafts();
    addEventListener("hashchange", route);
    route();
  }
  update({ project });
  library.refresh();
});

/** @param {string} [theme] */
function setTheme(theme) {
  if (theme) document.documentElement.style.colorScheme = localStorage.theme = theme;
}

setTheme(localStorage.theme);
byId("theme").onclick = () => {
  const isDark = localStorage.theme ? localStorage.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  setTheme(isDark ? "light" : "dark");
};
byId("skip").onclick = () => main.focus();
addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() === "s" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    byId("save")?.click();
  }
});
// A commit changes no file of the project, so no news tells of it.
addEventListener("focus", () => location.hash.endsWith("/results") && page?.refresh());
const library = finder(byId("finder"));
subscribe(draw);
await enter();
follow((news) => {
  update({ jobs: news.jobs });
  if (news.disk !== disk) diskChanged();
  disk = news.disk;
});
