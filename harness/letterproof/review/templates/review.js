// Every page works without this. It adds keys, saves in place, and follows others' changes.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const FIELDS = "input:not([type=hidden], [type=checkbox]), textarea";
const GONE = "letterproof review does not answer, so nothing more is saved. Start it again, and open its new address.";
const isEdited = (form) => all(FIELDS, form).some((field) => field.value !== field.defaultValue);

let fading;
function tell(text, isWrong = false) {
  Object.assign(byId("toast"), { textContent: text, className: isWrong ? "wrong" : "" });
  clearTimeout(fading);
  if (text && !isWrong) fading = setTimeout(() => tell(""), 1200);
}

// The queue. Keys, saves and moves take turns, so typing ahead does just what typing slowly would.
// A save is bound to its form. A key is not, so keys and moves are dropped when an action fails.

class Refusal extends Error {}
let actions = [];
let caused = null; // by the key being pressed; these go ahead of later keys
let turns = 0;
let refused = null; // the form whose refusal is on show, which no other "Saved" may hide

function enqueue(run, about = {}) {
  (caused ?? actions).push({ run, ...about });
  if (!caused && actions.length === 1) drain();
}

async function drain() {
  while (actions.length) {
    turns += 1;
    try {
      await actions[0].run();
    } catch (error) {
      const kept = actions.filter((each, at) => !at || each.form);
      const more = kept.length < actions.length ? " What you pressed after that was ignored." : "";
      tell((error instanceof Refusal ? error.message : GONE) + more, true);
      [actions, refused] = [kept, actions[0].form];
    }
    actions.shift();
  }
}

// Pages are fetched and not loaded, since a browser loses the keys typed while it loads one.

async function fetched(address, options) {
  const answer = await fetch(address, options);
  const text = await answer.text();
  return { status: answer.status, url: answer.url, text, seen: answer.headers.get("Letterproof-Seen"), page: new DOMParser().parseFromString(text, "text/html") };
}

let shown = new URL(location.href);
const places = new Map(); // the focus and the scrolling of each address that was left
const drafts = new Map(); // what was typed there and not saved, by path and form
const SCROLLERS = "html, .scroller, #listings, .pane";

function arrive({ status, url, text, page }, isNew) {
  if (status !== 200) throw new Refusal(text);
  const [tops, open] = [all(SCROLLERS).map((each) => each.scrollTop), all("details").map((each) => each.open)];
  places.set(shown.href, { tops, open, id: document.activeElement.id, href: document.activeElement.href });
  for (const form of all("form[method=post][id]").filter(isEdited)) drafts.set(shown.pathname + form.id, new FormData(form));
  if (isNew && url !== location.href) history.pushState(null, "", url);
  const place = (!isNew || url === shown.href) && places.get(url);
  shown = new URL(url);
  document.title = page.title;
  byId("page").replaceWith(page.getElementById("page"));
  refused = null;
  if (byId("toast").className) tell("");
  for (const form of all("form[id]")) {
    const draft = drafts.get(shown.pathname + form.id);
    for (const field of all(`${FIELDS}, select, [name=seen], [name=original]`, form)) {
      if (draft?.has(field.name) && field.type !== "file") field.value = draft.get(field.name);
    }
    drafts.delete(shown.pathname + form.id);
  }
  lay();
  all("details").forEach((each, at) => (each.open = place?.open?.[at]));
  all(SCROLLERS).forEach((pane, at) => (pane.scrollTop = place ? place.tops[at] : 0));
  if (place) (byId(place.id) ?? all("#main a").find((each) => each.href === place.href))?.focus({ preventScroll: true });
}

function lay() {
  for (const code of all(".source code")) code.style.setProperty("--indent", `${Math.min(code.textContent.search(/\S|$/), 16) + 2}ch`);
  for (const form of all("form[method=post]")) form.toggleAttribute("data-unsaved", isEdited(form));
}
lay();

const go = (address, isNew = true) => enqueue(async () => arrive(await fetched(address), isNew));
history.scrollRestoration = "manual";
addEventListener("popstate", () => location.href.split("#")[0] === shown.href.split("#")[0] || go(location.href, false));

// A page is updated node by node, which keeps the focus, a selection and a click under way.
function update(old, fresh) {
  if (!(old instanceof Element)) return void (old.nodeValue = fresh.nodeValue);
  // What is being typed stays, with its old "seen", so that saving it cannot hide a change.
  if (old.matches("form") && isEdited(old)) return;
  const isNewValue = old.matches(FIELDS) && old.value !== fresh.value;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (["open", "style", "data-chosen"].includes(name) || value === old.getAttribute(name)) continue;
    value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
  }
  const key = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const spare = {};
  for (const node of old.childNodes) (spare[key(node)] ??= []).push(node);
  const pairs = [...fresh.childNodes].map((node) => [spare[key(node)]?.shift(), node]);
  for (const node of Object.values(spare).flat()) node.remove();
  const value = fresh.value;
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    // White space is moved and elements are not, since a moved one loses the focus.
    while (kept instanceof Element && next instanceof Text) [next] = [next.nextSibling, next.remove()];
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept && !kept.isEqualNode(node)) update(kept, node);
  }
  if (isNewValue) old.value = value;
  if (isNewValue && old === document.activeElement) old.select();
}

async function refresh() {
  const turn = turns;
  const { status, text, page } = await fetched(shown);
  if (turn !== turns) return; // an action has overtaken it
  if (status !== 200) return tell(text, true);
  update(byId("page"), page.getElementById("page"));
  lay();
}

async function watch() {
  try {
    const { state, version } = byId("page").dataset;
    const now = document.hidden || actions.length ? null : await (await fetch(state)).json();
    if (now && byId("toast").textContent === GONE) tell("");
    if (now && now.version !== version && !actions.length) await refresh();
  } catch {
    tell(GONE, true);
  }
  setTimeout(watch, all(".working").length ? 400 : 1500);
}
setTimeout(watch, 400);

// Saving

function send(form, submitter) {
  const [address, body, stays] = [form.getAttribute("action"), new FormData(form, submitter), form.matches("[data-stays]")];
  const words = String(new URLSearchParams(body));
  if ([...actions, ...(caused ?? [])].findLast((each) => each.form === form)?.words === words) return; // Enter also leaves the field
  enqueue(async () => {
    if (form.getAttribute("action") === address) body.set("seen", form.elements.seen.value);
    const answer = await fetched(address, { method: "POST", body, headers: { "Letterproof-Script": stays ? "stays" : "goes" } });
    if (answer.seen) form.elements.seen.value = answer.seen;
    if (answer.status !== 204) return arrive(answer, true);
    const isForAdding = all(FIELDS, form).some((field) => field.required && !field.defaultValue);
    for (const field of all(FIELDS, form)) {
      if (field.type !== "file" && field.value !== body.get(field.name)) continue; // typed since
      if (isForAdding || field.type === "file") field.value = "";
      else field.defaultValue = field.value;
    }
    all("[data-chosen]").forEach((line) => line.removeAttribute("data-chosen"));
    if (!refused || refused === form || !isEdited(refused)) tell("Saved");
    await refresh();
  }, { form, words, moves: !stays });
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  event.preventDefault();
  if (form.method === "post" && (!submitter?.dataset.asks || confirm(submitter.dataset.asks))) send(form, submitter);
  if (document.activeElement.matches(FIELDS)) document.activeElement.blur();
});

document.addEventListener("change", ({ target }) => target.form?.matches("[data-autosave]") && send(target.form));

document.addEventListener("input", ({ target: { form } }) => {
  if (!form?.matches("[role=search]")) return form?.toggleAttribute("data-unsaved", isEdited(form));
  const address = new URL(`?${new URLSearchParams(new FormData(form))}`, shown);
  const search = () => (history.replaceState(null, "", (shown = address)), refresh());
  if (actions.length > 1 && actions.at(-1).isSearch) actions.pop();
  enqueue(search, { isSearch: true, form });
});

addEventListener("beforeunload", (event) => {
  if (actions.some((each) => each.words) || all("form[method=post]").some(isEdited)) event.preventDefault();
});

// Keys

function type({ key, shiftKey, ctrlKey, metaKey }, field) {
  const sends = ctrlKey || metaKey || !(field.closest(".editor") || (shiftKey && field.matches("textarea")));
  const stops = all(`${FIELDS}, select, button:not([hidden])`);
  if (key === "Escape") field.blur();
  else if (key === "Enter") sends ? field.form.requestSubmit() : document.execCommand("insertLineBreak");
  else if (key === "Tab") stops[stops.indexOf(field) + (shiftKey ? -1 : 1)]?.focus();
  else if (key === "Backspace") document.execCommand("delete");
  else document.execCommand("insertText", false, key);
}

function press(event) {
  const [{ key }, focused, rows] = [event, document.activeElement, all("[data-row]").filter((row) => row.checkVisibility())];
  const target = all("[data-key]").find((each) => each.dataset.key === key);
  if (focused.matches(FIELDS)) type(event, focused);
  else if (key === "Enter") focused.click();
  else if (target?.matches("[aria-disabled]")) throw new Refusal("There is no such student in this list.");
  else if (target?.matches(FIELDS)) target.focus(), target.select();
  else if (target) target.click();
  else if (key === "j" || key === "k") rows[Math.max(rows.indexOf(focused) + (key === "j" ? 1 : -1), 0)]?.focus();
}

const isAhead = () => actions.some((each) => !each.form || each.moves);
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const [isInField, isChord] = [target.matches(FIELDS), event.ctrlKey || event.metaKey || event.altKey];
  const isCharacter = [...key].length === 1 && !isChord;
  const isOurs = isAhead() ? isCharacter || ["Enter", "Escape", "Tab", "Backspace"].includes(key)
    : isInField ? ["Enter", "Escape"].includes(key) : isCharacter && key !== " ";
  if (!isOurs || event.isComposing || target.matches("select")) return;
  event.preventDefault();
  if (isInField && !isAhead()) return type(event, target);
  if (event.repeat && !isInField && !"jk".includes(key)) return;
  enqueue(() => {
    caused = [];
    try {
      press(event);
    } finally {
      actions.splice(1, 0, ...caused);
      caused = null;
    }
  });
});

// The mouse

document.addEventListener("click", (event) => {
  const { target } = event;
  const [link, line] = ["a[href]:not([download], [target], [href^='#'])", "#listings .source > div > i"].map((each) => target.closest(each));
  // By the second click of two, another row's button may be under the pointer.
  if (event.detail > 1 && target.closest("button")) return event.preventDefault();
  if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    if (link.matches("[data-discards]")) link.closest("form").reset();
    go(link.href);
  } else if (line) {
    const fields = byId("comment").elements;
    all("[data-chosen]").forEach((other) => other.removeAttribute("data-chosen"));
    line.parentElement.setAttribute("data-chosen", "");
    fields.file.selectedIndex = Number(line.closest("[data-file]").dataset.file);
    fields.line.value = line.textContent;
    fields.text.focus();
  }
  // What is typed next is meant for this field, and not for the page that is on its way.
  const field = document.activeElement;
  if (event.isTrusted && isAhead() && field.matches(FIELDS)) enqueue(() => {
    if (!field.isConnected) throw new Refusal("The page changed after you chose that field.");
    field.focus();
  });
});
