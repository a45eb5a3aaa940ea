// One prompt: its head, and the tabs Try, Edit, Tests, Results and About.
import { api } from "./api.js";
import { addVariant, editArgument, remove, rename } from "./arguments.js";
import { badge, button, diagnostics, empty, fileLink, fill, h, loading, notice, promptLink, select, serial, table, toast } from "./dom.js";
import { save } from "./drafts.js";
import { filesPane } from "./files.js";
import { fields, showProblems } from "./form.js";
import { previewPane } from "./preview.js";
import { resultsPane } from "./results.js";
import { reviewPane } from "./review.js";
import { drafts, unsaved, update, viewOf } from "./store.js";

/** @import {Place, Values} from "./store.js" */

const TABS = { try: "Try", edit: "Edit", tests: "Tests", results: "Results", about: "About" };
const LONG_DESCRIPTION = 110;
const MOST_REPLACED = 20;
/** @param {Values} from @returns {Values} */
const valuesOf = (from) => structuredClone({ arguments: from.arguments, context: from.context, resources: from.resources });

/** @param {string} server @param {string} name */
export function promptPage(server, name) {
  const prompt = { server, name }, view = viewOf(prompt);
  let tab = "try", version = /** @type {string | undefined} */ (undefined), loads = 0, detail;
  const head = h("header.head"), source = h("div.row.tight.source"), alert = h("div.alerts"), content = h("div.content", loading());
  const form = h("div.stack"), standIns = h("div.stack"), starts = h("div.grow.row.end.tight"), about = h("div.sheet.stack");
  const formPane = h("section.card.pane", { "aria-label": "Values" }, h("div.toolbar", h("h2", "Values"), starts), h("div.body", form, standIns));

  const chosen = () => ({ version, variant: view.variant });
  const call = () => ({ ...prompt, ...chosen(), ...view.values, drafts: drafts() });
  const edited = () => Object.keys(drafts()).filter((path) => detail.read.includes(path) || path === view.path);
  const newVariant = () => button("+ New variant", () => addVariant({ ...prompt, version }, jump));
  const preview = previewPane(prompt, { call, edited, jump, rendered });
  const files = filesPane(view);
  const tests = reviewPane(prompt, tryCase);
  const results = resultsPane(prompt, { chosen, jump, newVariant, variants: () => detail.variants.map((each) => each.name) });
  const layouts = {
    try: () => h("div.split", formPane, preview.element),
    edit: () => h("div.split.editing", files.element, preview.element),
    tests: () => h("div.sheet", tests.element),
    results: () => h("div.sheet", results.element),
    about: () => about,
  };

  const load = serial(async () => {
    try {
      const found = await api("prompt", { ...prompt, version, drafts: drafts() });
      // While its file does not parse, the page keeps what it had, and above all the editor.
      if (found.versions) detail = found;
      fill(alert, [found.diagnostics, found.lost, tab], () => [found.lost && !(detail && tab === "edit") && notice("error", found.lost), !(detail && tab === "edit") && diagnostics(found.diagnostics, detail && jump)]);
    } catch (error) {
      fill(alert, error.message, () => notice("error", error.message));
    }
    // Unsaved text that hides its prompt is mended here too.
    if (!detail) {
      return fill(content, view.path, () => view.path && h("p.sheet", h("a", { href: fileLink({ path: view.path }) }, `Open ${view.path}`)));
    }
    view.values ??= firstValues();
    if (!detail.variants.some((each) => each.name === view.variant)) view.variant = detail.variants[0]?.name;
    if (view.version !== detail.version && (tab === "edit" || !view.path)) files.aim(detail.place);
    if (tab === "edit") view.version = detail.version;
    drawHead();
    drawForm(view.values);
    fill(about, detail, drawAbout);
    fill(content, tab, layouts[tab]);
    files.offer(detail.files, detail.other_files);
    preview.offer(rivals());
    draw();
  });

  async function refresh() {
    await load();
    const panes = { try: [preview], edit: [preview, files], tests: [tests], results: [results] }[tab];
    await Promise.all((detail && panes ? panes : []).map((each) => each.refresh()));
  }

  function draw() {
    if (!detail) return;
    const own = edited(), isLeftOut = own.length ? tab === "tests" : unsaved().some(([path]) => path === view.path);
    const saveAll = async () => {
      for (const path of own) await save(path);
      toast(`Saved ${own.join(", ")}`);
    };
    fill(source, [own, isLeftOut, tab], () => [
      isLeftOut ? badge("Saved text, without your edits", "warning") : own.length ? badge("Unsaved text", "warning") : badge("Saved text"),
      own.length > 0 && tab !== "edit" && button("Save", saveAll, "small", { id: "save" }),
      own.length > 1 && tab === "edit" && button("Save all", saveAll, "small"),
    ]);
    for (const pane of { try: [preview], edit: [preview, files], results: [results] }[tab] ?? []) pane.draw();
  }

  /** @param {string} pin @param {string} wanted */
  function show(pin, wanted) {
    version = pin || undefined;
    tab = Object.hasOwn(TABS, wanted) ? wanted : "try";
  }

  /** @param {[string, string | undefined]} place */
  function go(...place) {
    location.hash = promptLink(prompt, ...place);
  }

  /** @param {Place} place */
  function jump(place = detail.text_place) {
    view.version = detail.version;
    files.aim({ ...place, column: place.column || 1 });
    if (tab === "edit") files.refresh();
    else go("edit", version);
  }

  // The examples or, where those leave a gap, a test case.
  function firstValues() {
    const hasGap = detail.arguments.some((each) => each.required && !Object.hasOwn(detail.start.arguments, each.name));
    return valuesOf((hasGap && detail.cases.find((each) => each.error === null)) || detail.start);
  }

  /** @param {Values & {variant?: string}} values */
  function start(values, replaced = [...(view.replaced ?? []), view.values].slice(-MOST_REPLACED)) {
    Object.assign(view, { replaced, values: valuesOf(values), variant: values.variant ?? view.variant });
    loads++;
    refresh();
  }

  // It goes round, so that undoing loses nothing either.
  function unfill() {
    const all = [view.values, ...(view.replaced ?? [])], last = all.pop();
    if (last) start(last, all);
  }

  function changed() {
    update();
    preview.refresh();
  }

  async function tryCase({ version: pin, case: caseName, variant }) {
    const found = await api("prompt", { ...prompt, version: pin });
    start({ ...(found.cases.find((each) => each.name === caseName) ?? found.start), variant });
    go("try", pin);
  }

  function rivals() {
    const { variant } = view, versions = detail.versions.filter((each) => each.version !== detail.version);
    return [
      ...(Object.keys(drafts()).length ? [{ label: "the saved text", pick: { version, variant, saved: true } }] : []),
      ...detail.variants.filter((each) => each.name !== variant).map((each) => ({ label: `variant ${each.name}`, pick: { version, variant: each.name } })),
      ...versions.map((each) => ({ label: `version ${each.version}`, pick: { version: each.version, variant } })),
    ];
  }

  function drawHead() {
    const { title, description, category, tags, marks, versions, variants, libraries } = detail, { variant } = view;
    const label = (each) => [each.version, [each.version, ...each.marks].join(" · ")];
    const link = ([each, text]) => h("a", { id: `tab-${each}`, href: promptLink(prompt, each, version), "aria-current": each === tab ? "page" : null }, text);
    const pickVariant = ({ target }) => {
      view.variant = target.value;
      refresh();
    };
    const origin = (each) => h("p.quiet", `${each.is_home ? "From" : "Uses text from"} the library ${each.name}, in ${each.folder}`);
    fill(head, [title, description, category, tags, marks, versions, variants, libraries, detail.version, version, variant, tab], () => [
      h("div.row", h("h1", title ?? name), title && h("code", name), marks.map((each) => badge(each, "warning")), category && badge(category, "accent"), tags.map((each) => badge(each))),
      description?.length > LONG_DESCRIPTION ? h("details.quiet.summary", h("summary", description)) : description && h("p.quiet", description),
      libraries.map(origin),
      h("div.row.tabs", h("nav.grow", { "aria-label": "Views of this prompt" }, Object.entries(TABS).map(link)), source,
        variants.length > 0 && select({ id: "variant", "aria-label": "Variant", onchange: pickVariant }, variants.map((each) => [each.name, `Variant ${each.name}`]), variant),
        select({ id: "version", "aria-label": "Version", onchange: ({ target }) => go(tab, target.value) }, versions.map(label), detail.version)),
    ]);
  }

  /** @param {Values} values */
  function drawForm(values) {
    const { cases } = detail, edit = (/** @type {string | undefined} */ argument) => editArgument({ ...prompt, version }, argument);
    // An arrow key changes a select, so choosing alone does nothing.
    const from = select({ id: "start", "aria-label": "Fill in from" }, [["", "the examples"], ...cases.map((each, index) => [`${index}`, `case: ${each.name}`])]);
    from.selectedIndex = Math.min(starts.querySelector("select")?.selectedIndex ?? 0, cases.length);
    fill(starts, [cases, !view.replaced], () => [
      view.replaced && button("Undo", unfill, "link", { title: "Brings back the values that were replaced" }),
      button("Fill in from", () => start(cases[from.value] ?? detail.start), "once", { id: "fill" }),
      from,
    ]);
    fill(form, [detail.arguments, detail.context, loads], () => [
      detail.arguments.length ? fields(detail.arguments, values.arguments, changed, "Argument ", edit) : empty("Nothing to fill in", "This prompt takes no arguments."),
      h("div", button("+ New argument", () => edit(undefined), "small", { id: "new-argument" })),
      detail.context.length > 0 && [h("h3", "Context"), fields(detail.context, values.context, changed, "Context ")],
    ]);
  }

  function rendered({ problems = [], stand_ins }) {
    showProblems(form, problems);
    const resources = view.values?.resources;
    if (!stand_ins || !resources) return;
    const spec = (uri) => ({ name: uri, type: "string", description: "The text that stands in for this resource", required: true, keepsBlank: true, choices: [], suggest: [] });
    fill(standIns, [stand_ins, loads], () => stand_ins.length > 0 && [h("h3", "Resources"), fields(stand_ins.map(spec), resources, changed, "Resource ")]);
  }

  function drawAbout() {
    const section = (title, headings, rows) => rows.length > 0 && h("section.card.padded", h("h2", title), table(headings, rows));
    const where = (each) => button(`${each.path}:${each.line}`, () => jump(each), "link");
    return [
      h("div.row", newVariant(), button("Rename…", () => rename(prompt)), button("Delete…", () => remove(prompt))),
      section("Versions", ["Version", "Status", "Date", "What changed"], detail.versions.map((each) => [
        h("a", { href: promptLink(prompt, "about", each.version) }, each.version), each.marks.map((mark) => badge(mark)), h("time", each.created_at), [each.changelog, h("p.quiet", each.deprecation)]])),
      section("Arguments", ["Name", "Takes", "Default", "Meaning"], detail.arguments.map((each) => [h("code", each.name), each.takes, each.required ? "required" : each.default, each.description])),
      section("Conditions and modifiers, in the order they apply", ["When", "Then", "Where"], detail.rules.map((each) => [each.when ? h("code", each.when) : "always", each.then, where(each)])),
      section("Variants", ["Name", "Share of users", "Where"], detail.variants.map((each) => [each.name, each.share, where(each)])),
      section("Test cases", ["Name", "Where"], detail.cases.map((each) => [each.name, where(each)])),
      section("Metadata", ["Key", "Value"], Object.entries(detail.metadata)),
    ];
  }

  return { title: name, show, refresh, draw, element: h("div.page", head, alert, content) };
}
