// Dialogs that write a spec for the user: an argument's keys, a variant, renaming and deleting.
import { api } from "./api.js";
import { button, dialog, h, labelled, linesOf, promptLink, select, toast } from "./dom.js";
import { adopt, rewriting, saveFirst, wrote } from "./drafts.js";
import { drafts, state, viewOf } from "./store.js";

/** @import {Named, Place} from "./store.js" */

const TYPES = {
  string: "Text",
  integer: "A whole number",
  number: "A number",
  boolean: "Yes or no",
  date: "A date",
  array: "A list",
  map: "Names with values",
  messages: "A conversation",
  image: "An image",
  document: "A PDF",
  json: "Any JSON",
};
const NEW = { description: "", type: "string", default: "", example: "", required: true, choices: [] };

const ticked = (/** @type {string} */ label, /** @type {Element} */ box) => h("label.row", box, label);

/** Without `argument`, it adds one. The result is unsaved text. @param {Named & {version?: string}} prompt @param {string} [argument] */
export async function editArgument(prompt, argument) {
  const { settings } = argument ? await api("declared", { ...prompt, argument, drafts: drafts() }) : { settings: NEW };
  const was = settings ?? NEW;
  const name = h("input", { required: true, value: argument });
  const type = select({}, Object.entries({ ...TYPES, [was.type]: TYPES[was.type] ?? was.type }), was.type);
  const [description, fallback, example] = [was.description, was.default, was.example].map((value) => h("textarea", { value }));
  const choices = h("textarea", { value: was.choices.join("\n") });
  const [least, most] = [was.min || was.min_length, was.max || was.max_length].map((value) => h("input", { inputMode: "decimal", value }));
  const isOptional = h("input", { type: "checkbox", checked: !was.required }), isUsed = h("input", { type: "checkbox", checked: true });
  fallback.oninput = () => {
    isOptional.checked ||= !!fallback.value;
  };
  isOptional.onchange = () => {
    if (!isOptional.checked) fallback.value = "";
  };

  async function declare(keys) {
    const sent = drafts(), request = { ...prompt, argument: name.value.trim(), settings: keys, is_new: !argument, is_used: isUsed.checked, drafts: sent };
    await adopt((await api("declare", request)).texts, sent);
  }
  const bounds = (suffix) => ({ min: "", max: "", min_length: "", max_length: "", [`min${suffix}`]: least.value.trim(), [`max${suffix}`]: most.value.trim() });
  const typed = () => ({
    ...bounds(["integer", "number"].includes(type.value) ? "" : "_length"),
    description: description.value,
    type: type.value,
    default: fallback.value,
    example: example.value,
    required: !isOptional.checked,
    choices: linesOf(choices),
  });
  const closing = (/** @type {() => any} */ work) => async () => {
    await work();
    opened.close();
  };
  const others = argument && h("div.row", button("Rename…", closing(() => rename(prompt, argument))), button("Remove", closing(() => declare(null))));
  const keys = [
    labelled("Description", description),
    labelled("What it takes", type),
    ticked("Callers may leave it out", isOptional),
    labelled("Default, if they do", fallback),
    labelled("Example", example),
    labelled("Allow only these (one a line)", choices),
    h("div.row", labelled("At least", least), labelled("At most", most)),
    h("small", "These bound a number, the characters of a text or the items of a list."),
  ];
  const content = [
    !argument && labelled("Name", name),
    settings ? keys : h("p", "Several prompts share this argument, so its settings are in the editor, under Other files."),
    others || ticked("Add it to the end of the text", isUsed),
  ];
  const opened = dialog(argument ? `The argument ${argument}` : "New argument", content, argument ? "Apply" : "Add", async () => settings && declare(typed()), prompt);
}

/** The result is unsaved text. @param {Named & {version?: string}} prompt @param {(place: Place) => void} jump */
export function addVariant(prompt, jump) {
  const name = h("input", { required: true });
  const about = "It starts as a copy of the prompt's text, for you to reword. Once it is served, the prompt's users are split between the texts.";
  dialog("New variant", [h("p.quiet", about), labelled("Name", name)], "Add", async () => {
    const sent = drafts(), variant = name.value.trim(), { texts, place } = await api("vary", { ...prompt, variant, drafts: sent });
    await adopt(texts, sent);
    viewOf(prompt).variant = variant;
    jump(place);
  }, prompt);
}

/** @param {Named} prompt @param {string} [argument] */
export function rename({ server, name }, argument) {
  const input = h("input", { required: true, value: argument ?? name }), alias = h("input", { type: "checkbox", checked: true });
  const content = [
    h("p.quiet", "Its uses, test cases and golden files change with it, and are saved at once."),
    saveFirst(),
    labelled("New name", input),
    ticked("Keep the old name working for callers", alias),
  ];
  dialog(`Rename ${argument ?? name}`, content, "Rename", async () => {
    const wanted = input.value.trim(), view = viewOf({ server, name });
    const reply = await rewriting(() => api("rename", { server, name, argument, new: wanted, alias: alias.checked, drafts: drafts() }));
    if (reply.notes.length) toast(reply.notes.join("\n"), "note");
    if (!argument) {
      state.prompts[`${server}/${wanted}`] = { values: structuredClone(view.values), variant: view.variant };
      location.hash = promptLink({ server, name: wanted });
    } else if (view.values) view.values.arguments[wanted] = view.values.arguments[argument];
    wrote(reply, `Renamed ${argument ?? name} to ${wanted}`);
  }, { server, name });
}

/** @param {Named} prompt */
export function remove(prompt) {
  const about = "All its versions go, with their test cases and golden files. Programs that call it will fail. Recorded answers were paid for, so they stay.";
  dialog(`Delete ${prompt.name}?`, [h("p", about), saveFirst()], "Delete", async () => {
    wrote(await rewriting(() => api("delete", { ...prompt, drafts: drafts() })), `Deleted ${prompt.name}`);
    location.hash = "#/";
  });
}
