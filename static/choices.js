// Remembers a form's `data-choice` fields in this browser, by name, across pages, tabs and sign-ins.
// Only what the user set is kept. views/tidy/choices.py reads it back.

const KEPT_MS = 7 * 24 * 3600 * 1000;
const PREFIX = "choices ";

const isBox = (field) => field.type === "checkbox";
const valueOf = (field) => (isBox(field) && !field.checked ? "" : field.value);
const load = (key) => JSON.parse(localStorage.getItem(key))?.choices ?? {};
const save = (key, choices) => localStorage.setItem(key, JSON.stringify({ choices, at: Date.now() }));

// Drops old choices, and those that the last page's change has used up: a picture that is put back must
// not be ticked again. What was unticked stays so. With `data-keep-names`, so do names, in case of an Undo.
export function dropSpentChoices() {
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX))) {
    if (JSON.parse(localStorage.getItem(key)).at < Date.now() - KEPT_MS) localStorage.removeItem(key);
  }
  const sent = JSON.parse(sessionStorage.getItem("sent"));
  sessionStorage.removeItem("sent");
  if (!sent || !document.querySelector(".toast.success")) return;
  const choices = load(sent.key);
  for (const name of sent.names) delete choices[name];
  save(sent.key, choices);
}

// Calls `shown` whenever the fields may have changed. Returns a function that records the given fields.
export function rememberChoices(form, shown) {
  const key = PREFIX + form.dataset.choices;
  const fields = [...form.querySelectorAll("[data-choice]")];
  const forget = form.querySelector("[data-forget]");

  function show() {
    const choices = load(key);
    for (const field of fields) {
      const value = choices[field.name];
      if (isBox(field)) field.checked = value === undefined ? field.defaultChecked : Boolean(value);
      else if (field.value !== (value ?? field.defaultValue)) field.value = value ?? field.defaultValue;
    }
    forget.hidden = !Object.keys(choices).length;
    shown();
  }

  function record(changed) {
    save(key, { ...load(key), ...Object.fromEntries(changed.map((field) => [field.name, valueOf(field)])) });
    show();
  }

  form.addEventListener("input", ({ target }) => fields.includes(target) && record([target]));
  form.addEventListener("submit", (event) => {
    const { submitter } = event;
    if (submitter.hidden) return event.preventDefault();
    const choices = load(key);
    form.elements.elsewhere.value = JSON.stringify(choices);
    const scope = submitter.closest("section") ?? form;
    const here = fields.filter((field) => scope.contains(field)).map((field) => field.name);
    const isSpent = (name) => ("keepNames" in form.dataset ? choices[name] === "on" : choices[name]);
    const names = (submitter.name === "all" ? Object.keys(choices) : here).filter(isSpent);
    sessionStorage.setItem("sent", JSON.stringify({ key, names }));
  });
  forget.addEventListener("click", () => {
    if (!confirm("Forget what you ticked, unticked and typed on every page of this tool?")) return;
    localStorage.removeItem(key);
    show();
  });
  addEventListener("storage", show);
  addEventListener("pageshow", show);
  // What was chosen before this script arrived counts too.
  record(fields.filter((field) => (isBox(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue)));
  return record;
}
