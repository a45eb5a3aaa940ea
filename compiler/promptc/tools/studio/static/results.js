// Whether an edit helped, and how A/B experiments stand.
import { api, livePane } from "./api.js";
import { badge, button, counted, empty, fileLink, fill, h, live, longText, notice, promptLink, select, table } from "./dom.js";
import { modelInput } from "./preview.js";
import { drafts, jobOf, state } from "./store.js";

/** @import {Named, Place} from "./store.js" */

const READING = "The dot is what was measured. The true value very likely lies within the bar, which more data makes shorter.";
const TONES = { passed: "good", mended: "good", failed: "error", broke: "error", "no text": "error", "not asked": "plain", skipped: "plain" };
const OPEN_CASES = 5;

function plot(figure, winner) {
  if (!figure) return null;
  const at = (/** @type {number} */ x) => ({ left: `${x}%` });
  const bar = ([name, low, value, high, words]) => [
    h("div", h("b", name), h("small", words)),
    h(name === winner ? "div.track.won" : "div.track", { role: "img", "aria-label": `${name}: ${words}` },
      figure.ticks.map(([x]) => h("i.tick", { style: at(x) })),
      h("i.interval", { style: { ...at(low), width: `${high - low}%` } }),
      h("i.point", { style: at(value) })),
  ];
  const axis = h("div.axis", { "aria-hidden": "true" }, figure.ticks.map(([x, label]) => h("small", { style: at(x) }, label)));
  return h("figure", h("h3", figure.title), h("div.plot", figure.bars.map(bar), h("span"), axis), h("figcaption.quiet", READING));
}

function round(each) {
  return h("section.card.padded", { "aria-label": `Experiment on ${each.name}` },
    h("div.row", h("h2", h("a", { href: promptLink(each, "results") }, each.name), h("small", ` ${each.version}`)), badge(each.current ? "A/B test" : "earlier round", each.current ? "accent" : "plain"), h("small", each.when)),
    notice(each.winner ? "good" : "info", each.verdict),
    each.warnings.map((warning) => notice("warning", warning)),
    plot(each.plot, each.winner),
    h("details", h("summary", "The numbers"), table(each.headings, each.rows)));
}

const hidden = (/** @type {string} */ what) => notice("error", `Errors in the saved files keep ${what} from being shown. `, h("a", { href: "#/problems" }, "See the problems"));

/** @param {Partial<Named>} scope */
function experiments(scope) {
  const none = () => empty("No A/B test", "Press New variant on a prompt's Results, and feedback from its users will show here which text does better.");
  return livePane("experiments", scope, ({ rounds, is_partial }) => [
    is_partial && hidden("any A/B test of a broken prompt"),
    rounds.length > 0 && h("p.quiet", "A/B tests are about the saved text."),
    rounds.length || is_partial ? rounds.map(round) : none(),
  ]);
}

const noEvals = () => empty("No eval", "On a prompt's Try, press Save as test and say what the answer must be like. Its answers are then scored here.");

export function resultsPage() {
  const links = (prompts) => h("div.row", prompts.map((each) => h("a", { href: promptLink(each, "results") }, each.name)));
  const draw = ({ evaluated, is_partial }) => [
    is_partial && hidden("the eval of a broken prompt"),
    evaluated.length ? h("section.card.padded", h("h2", "Prompts with evals"), links(evaluated)) : !is_partial && noEvals(),
  ];
  const parts = [experiments({}), livePane("evaluated", {}, draw)];
  return { element: h("div.stack", parts.map((each) => each.element)), refresh: () => Promise.all(parts.map((each) => each.refresh())) };
}

/** @param {Named} prompt
 * @param {{chosen: () => {version?: string, variant?: string}, variants: () => string[], newVariant: () => Element, jump: (place?: Place) => void}} page */
export function resultsPane(prompt, page) {
  let against = "", ended = "", shown;
  const rivals = h("div"), running = h("div.stack"), body = h("div.stack"), tests = experiments(prompt);
  const model = modelInput(() => evals());
  const element = h("div.stack",
    h("section.card.padded", { "aria-label": "Eval" }, h("div.row", h("h2.grow", "Did my edit help?"), rivals, h("label.row.tight", h("small", "Model"), model)), running, body), h("div", page.newVariant()), tests.element);
  const request = () => ({ ...prompt, ...page.chosen(), model: state.model, against: against || undefined, drafts: drafts() });
  const evals = live(body, async () => {
    try {
      shown = await api("evals", request());
      return shown;
    } catch (error) {
      shown = undefined;
      throw error;
    } finally {
      draw();
    }
  }, report);
  const verdict = (/** @type {string} */ status) => badge(status, TONES[status] ?? "warning");

  function example(each, index, labels) {
    const side = ({ status, notes, answer }, i) =>
      h("div.stack.tight", h("div.row.tight", h("h3", labels[i]), verdict(status)), notes.map((note) => h("p.problem", note)), answer && longText(answer, 2000));
    const isWrong = ["no text", "broke", "failed", "call failed"].includes(each.kind);
    const onclick = (/** @type {Event} */ event) => {
      event.preventDefault();
      page.jump(each);
    };
    // A dataset's row is no text that the editor opens.
    const check = each.is_row ? h("small", `From ${each.path}:${each.line}`) : h("a", { href: fileLink(each), onclick }, `Edit the check at ${each.path}:${each.line}`);
    return h("details.case", { open: isWrong && index < OPEN_CASES, "aria-label": each.name },
      h("summary", { id: `case-${index}` }, h("span.kind", verdict(each.kind)), h("b", each.name), h("span.grow.quiet", each.values)),
      h("pre.quiet", each.values), h("div.columns", each.sides.map(side)),
      isWrong && h("p.row", button("Edit the text", () => page.jump(), "link"), check));
  }

  function report({ sentence, tone, note, labels, cases, more, interval, plot: figure, model: name }) {
    if (!sentence) return noEvals();
    model.placeholder = name;
    return [
      h(`p.notice.verdict.${tone}`, { role: "status" }, sentence),
      note && h("p.quiet", note),
      figure && h("details", h("summary", "How sure is this?"), h("div.stack", interval.map((each) => h("p", `By the numbers, ${each}.`)), plot(figure))),
      h("div", h("div.row.tight.headings", h("h3.kind", "Outcome"), h("h3", "Case and values")), cases.map((each, index) => example(each, index, labels))),
      more > 0 && h("p.quiet", `${counted(more, "more case")} are counted, but not listed.`),
    ];
  }

  function draw() {
    const job = jobOf("eval", prompt), isRunning = job?.state === "running", calls = shown?.calls;
    const stamp = job && !isRunning ? `${job.id} ${job.state}` : "";
    if (stamp !== ended) {
      ended = stamp;
      if (stamp) evals();
    }
    const retries = shown?.retries ? ` Retries come on top: a call that fails is tried up to ${counted(shown.retries, "more time")}.` : "";
    const start = () => api("evaluate", { ...request(), calls });
    fill(running, isRunning ? job.id : [job, calls], () => isRunning
      ? h("div.row", h("progress.grow", { "aria-label": "Answers received" }), button("Stop", () => api("stop", { id: job.id }), "once", { id: "run" }))
      : [
        job?.state === "failed" && notice("error", job.error),
        job?.state === "stopped" && notice("info", "Stopped. The answers so far are kept."),
        calls > 0 && h("div.row", h("span.grow.quiet", `Answers are recorded, so each is paid for once.${retries}`), button(`Make up to ${counted(calls, "model call")}`, start, "primary.once", { id: "run" })),
      ]);
    if (isRunning) Object.assign(running.querySelector("progress"), { max: job.total, value: job.done });
  }

  async function refresh() {
    const others = page.variants().filter((each) => each !== page.chosen().variant);
    if (!others.includes(against)) against = "";
    const onchange = ({ target }) => {
      against = target.value;
      evals();
    };
    const choices = [["", "Against the committed text"], ...others.map((each) => [each, `Against variant ${each}`])];
    fill(rivals, [others, against], () => others.length > 0 && select({ id: "rival", "aria-label": "Against", onchange }, choices, against));
    model.value = state.model;
    await Promise.all([evals(), tests.refresh()]);
  }

  return { element, refresh, draw };
}
