// What the emitted code gives for the form, and what a model answers to that.
import { api, fileUrl } from "./api.js";
import { badge, button, comparison, counted, dialog, empty, fill, h, labelled, linesOf, loading, longText, notice, select, serial, table, toast } from "./dom.js";
import { saveFirst, wrote } from "./drafts.js";
import { chooseModel, jobOf, state } from "./store.js";

/** @import {Job, Named, Place} from "./store.js" */

const VIEWS = [
  ["messages", "Messages"],
  ["python", "Python call"],
  ["openai", "OpenAI chat request"],
  ["responses", "OpenAI responses request"],
  ["anthropic", "Anthropic request"],
  ["mcp", "MCP result"],
];
const NO_MODEL = "Name a model to ask";

/** The one model of Ask and of evals. @param {() => void} changed */
export function modelInput(changed) {
  const oninput = ({ target }) => {
    chooseModel(target.value.trim());
    changed();
  };
  return h("input.model", { "aria-label": "Model", list: "models", placeholder: NO_MODEL, spellcheck: false, value: state.model, oninput });
}

function message({ role, kind, about, text, file, is_cached }) {
  const body = kind === "image" ? h("img.picture", { alt: about }) : kind === "audio" ? h("audio", { controls: true }) : longText(text);
  if (file) fileUrl(file, body);
  const head = [h(`span.role.${role}`, role), kind !== "text" && badge(kind), about && h("code", about), is_cached && badge("cached up to here", "accent")];
  if (kind === "resource") return h("details.message", { open: text.length < 300 }, h("summary", head, h("small", counted(text.length, "character"))), body);
  return h("article.message", { "aria-label": kind.startsWith("tool") ? kind : `${role} message` }, h("header", head), body);
}

/** `page.call()` is the prompt with the form's values.
 * @param {Named} prompt @param {{call: () => any, edited: () => string[], jump: (place: Place) => void, rendered: (shown: any) => void}} page */
export function previewPane(prompt, page) {
  let view = "messages", against = "", refusal = "", rivals = /** @type {{label: string, pick: object}[]} */ ([]), lastGood = /** @type {string[]} */ ([]), shown;
  const choices = h("div.row.tight.grow"), body = h("div.body", { tabIndex: 0 }, loading()), answer = h("div.answer", { "aria-live": "polite", tabIndex: 0 });
  const model = modelInput(() => view !== "messages" && refresh());
  const models = h("datalist", { id: "models" });
  const copy = button("Copy", copyText), keep = button("Save as test", keepCase);
  const ask = button("Ask", askModel, "primary.once", { title: "Sends this to the model, which may cost money" });
  const element = h("section.card.pane", { "aria-label": "Preview" },
    h("div.toolbar", choices, copy, keep), body, answer, h("div.toolbar.last", model, models, ask));

  const refresh = serial(async () => {
    const rival = rivals.find(({ label }) => label === against);
    body.ariaBusy = "true";
    shown = await api("preview", { ...page.call(), view, model: state.model, against: rival?.pick }).catch((error) => ({ error: error.message }));
    body.ariaBusy = "false";
    if (model.value.trim() !== state.model) model.value = state.model;
    if (shown.models) {
      model.placeholder = shown.models[0] ?? NO_MODEL;
      fill(models, shown.models, () => shown.models.map((each) => h("option", each)));
    }
    page.rendered(shown);
    fill(body, shown, result);
    draw();
  });

  // What is on show may be a key behind.
  async function copyText() {
    await refresh();
    if (!shown.text) throw new Error("Nothing was copied, as there is no result.");
    await navigator.clipboard.writeText(shown.text);
    toast(shown.missing.length ? `Copied, with a placeholder for ${shown.missing.join(", ")}` : "Copied");
  }

  function result() {
    // Half-typed text is often wrong for a moment, and the page should not jump at each key.
    if (shown.error) return [notice("error", shown.error), h("div.stack.faded", { inert: true, "aria-hidden": "true" }, lastGood.map((text) => h("div.message", longText(text))))];
    lastGood = shown.messages.map((each) => each.text);
    const { missing, route, settings, tools, schema, pieces } = shown, isPlain = view === "messages" && !pieces;
    const step = (each) => button(each.label, () => page.jump(each), "chip", { title: `${each.path}:${each.line}` });
    const facts = [route.map(step), Object.entries(settings).map(([key, value]) => h("span.chip.setting", h("small", key === "name" ? "model" : key), value))].flat();
    return [
      missing.length > 0 && notice("info", `Fill in ${missing.join(", ")} to ask a model or save a test. Until then, this shows placeholders.`),
      facts.length > 0 && h("div.row.tight", { "aria-label": "What answered", role: "group" }, facts),
      shown.problem ? notice("error", shown.problem) : pieces ? compared(shown) : isPlain ? shown.messages.map(message) : longText(shown.text),
      isPlain && tools.map(({ name, text }) => h("details.message", h("summary", h("span.role", "tool"), name), h("pre", text))),
      isPlain && schema && h("details.message", h("summary", h("span.role", "answer"), "must fit a schema"), h("pre", schema)),
    ];
  }

  function compared({ pieces, unshared }) {
    const note = unshared.length > 0 && h("p.quiet", `Only one of the two takes ${unshared.join(", ")}, so the form's value is not used here.`);
    if (pieces.every(([kind]) => kind === "same")) return [note, empty("No difference", `With these values, ${against} gives the same.`)];
    return [note, h("p.row.quiet", h("del", `only in ${against}`), h("ins", "only in this one")), comparison(pieces)];
  }

  /** @param {typeof rivals} others */
  function offer(others) {
    rivals = others;
    if (!rivals.some(({ label }) => label === against)) against = "";
    fill(choices, [rivals, view, against], () => [
      select({ id: "view", "aria-label": "Show", onchange: ({ target }) => choose(target.value, "") }, VIEWS, view),
      rivals.length > 0 && select({ id: "against", "aria-label": "Compare with", onchange: ({ target }) => choose("messages", target.value) },
        [["", "Compare…"], ...rivals.map(({ label }) => [label, `with ${label}`])], against),
    ]);
  }

  /** @param {[string, string]} chosen */
  function choose(...chosen) {
    [view, against] = chosen;
    offer(rivals);
    refresh();
  }

  async function keepCase() {
    await refresh();
    const { digest, error } = shown;
    const name = h("input", { required: true }), [contains, says, rubric] = [h("textarea"), h("textarea"), h("textarea")];
    dialog("Save as a test case", [
      h("p.quiet", `The values go into the spec, and this ${error ? "refusal" : "result"} into a golden file. From then on, a change to it fails the tests.`),
      labelled("Name of the case", name),
      !error && [
        labelled("The result must contain (optional, one text a line)", contains),
        h("p.quiet", "To see under Results whether an edit helps, also say what a model's answer must be like."),
        labelled("The answer must contain (optional, one text a line)", says),
        labelled("A model judges the answer by (optional, one demand a line)", rubric),
      ],
      saveFirst(page.edited()),
    ], "Save the case", async () => {
      const reply = await api("keep", { ...page.call(), digest, case: name.value.trim(), contains: linesOf(contains), expect: { contains: linesOf(says), rubric: linesOf(rubric) } });
      wrote(reply, reply.message);
    }, prompt);
  }

  async function askModel() {
    await refresh();
    refusal = await api("ask", { ...page.call(), digest: shown.digest ?? "", model: state.model }).then(() => "", (error) => error.message);
    draw();
  }

  /** @param {Job} job @param {boolean} isEarlier */
  function reply({ id, state: phase, error, answer: said }, isEarlier) {
    const end = async () => {
      await api("stop", { id });
      ask.focus();
    };
    if (phase === "running") return h("div.row", h("span.grow.quiet", "Waiting for the model…"), button("Cancel", end));
    const close = button("×", end, "icon", { "aria-label": "Close the answer" });
    if (!said) return h("div.row", h("div.grow", phase === "stopped" ? "Cancelled." : notice("error", error)), close);
    return h("div.stack.tight",
      h("div.row.tight", h("span.role.assistant", "answer"), h("small.grow", said.about), isEarlier && badge("for an earlier text", "warning"), close),
      said.problems.map((each) => notice("warning", each)),
      said.fields ? [table(["Field", "Value"], said.fields), h("details", h("summary", "As it was sent"), longText(said.text))] : said.text && longText(said.text),
      said.calls.map(([name, values]) => h("article.message", { "aria-label": `call of ${name}` }, h("header", badge("tool call"), h("code", name)), longText(values))));
  }

  function draw() {
    const job = jobOf("ask", prompt), isWhole = shown && !shown.error && !shown.missing.length;
    const isEarlier = job?.digest !== shown?.digest;
    ask.ariaDisabled = !isWhole || job?.state === "running";
    copy.ariaDisabled = !shown?.text;
    keep.ariaDisabled = !isWhole && !shown?.refused;
    fill(answer, [job, refusal, isEarlier], () => (refusal ? notice("error", refusal) : job && reply(job, isEarlier)));
  }

  return { element, refresh, draw, offer };
}
