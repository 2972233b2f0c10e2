// Giving each person and program a token of their own.

import { call, get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { date, plain } from "../lib/text.js";
import { ask, button, copyable, toast, trouble } from "../parts/widgets.js";

const RIGHTS = { write: "Write: judge, add and remove", read: "Read: see everything", find: "Find: only send queries" };

const [element, list, issued] = [el("div"), el("div.listing"), el("div.issued", { role: "status" })];

async function issue(event) {
  event.preventDefault();
  const { name, rights, collections } = Object.fromEntries(new FormData(event.target));
  const limits = collections.split("/").map((each) => each.trim()).filter(Boolean);
  try {
    const { token } = await call("POST", "/v1/tokens", { name, rights, ...(limits.length && { collections: limits }) });
    const link = `${location.origin}/login?token=${token}`;
    fill(issued, el("p", `The token of ${plain(name)} is shown only this once.`), copyable("Token", token), copyable("Login link", link));
    event.target.reset();
    await load();
  } catch (error) {
    fill(issued, el("p.complaint", error.message));
  }
}

async function revoke({ id, name }) {
  const text = `${plain(name)} loses access at once, and is logged out. Verdicts that were given with it stay.`;
  if (!(await ask({ title: "Revoke this token?", text, yes: "Revoke it", look: "danger" }))) return;
  await call("DELETE", `/v1/tokens/${id}`).catch((error) => toast(error.message));
  fill(issued);
  await load();
}

function entry(token) {
  const facts = [RIGHTS[token.rights], token.collections && `only in ${plain(token.collections.join(", "))}`, date(token.created)];
  const words = el("span.words", el("b.clipped", plain(token.name)), el("small", facts.filter(Boolean).join(" · ")));
  return el("div.token", words, button("Revoke", () => revoke(token), { look: "danger" }));
}

const load = () =>
  get("/v1/tokens").then(({ tokens }) => fill(list, tokens.map(entry)), (error) => fill(list, trouble("The tokens cannot be loaded", error, load)));

function enter() {
  const field = (label, control) => el("label", el("span", label), control);
  const form = el(
    "form.fields",
    { onsubmit: issue },
    field("Name", el("input", { name: "name", required: true, maxlength: 200, autocomplete: "off" })),
    field("Rights", el("select", { name: "rights" }, Object.entries(RIGHTS).map(([value, label]) => el("option", { value }, label)))),
    field("Only in collections", el("input", { name: "collections", placeholder: "All; or names with / between" })),
    el("footer", el("button.button.primary", "Issue a token")),
  );
  const text = "Give each person their own, so that a verdict shows whose it is. A token that only finds, or is limited to collections, is for a program: here it opens only the API's reference.";
  fill(element, el("div.sheet", el("h1", "Tokens"), el("p.faint", text), form, fill(issued), list));
  load();
}

export const tokens = { title: "Tokens", symbol: "key", element, enter };
