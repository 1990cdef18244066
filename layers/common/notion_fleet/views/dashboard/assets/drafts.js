// Keeps what is typed, under its form's id, through a reload, Back and a new sign-in.
// The browser's own restoring goes by position, so it is off.
const DRAFT = `draft ${document.querySelector(".brand").pathname} `;
const TYPED = "form[data-action] :is(textarea, input:not([type]), input[type=date]):not([data-secret])";
const idOf = (form) => form.getAttribute("id"); // a field called "id" hides form.id
const draftKey = (field) => `${DRAFT}${idOf(field.form)} ${field.name}`;
const thisPage = () => location.pathname + (new URLSearchParams(location.search).get("name") ?? "");
const draftKeys = () => Object.keys(drafts).filter((key) => key.startsWith(DRAFT));
const drafts = (() => {
  try {
    return sessionStorage;
  } catch {
    return {}; // the browser allows no storage
  }
})();

function forgetDrafts(form) {
  for (const key of draftKeys()) if (!form || key.startsWith(`${DRAFT}${idOf(form)} `)) delete drafts[key];
}

function restoreDrafts() {
  const fields = new Map(all(TYPED).map((field) => [draftKey(field), field]));
  const unsent = document.createElement("div");
  for (const key of draftKeys()) {
    const draft = JSON.parse(drafts[key]), field = fields.get(key);
    if (!field && draft.about && draft.page === thisPage()) unsent.append(unsentCard(key, draft));
    if (field && field.value !== draft.value) {
      field.value = draft.value;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }
  Object.assign(unsent, { id: "unsent", className: "stack" });
  patch(byId("unsent"), unsent);
}

// The question has left the page, but its answer is still the writer's to copy.
function unsentCard(key, draft) {
  const element = (name, properties) => Object.assign(document.createElement(name), properties);
  const card = element("section", { className: "card panel", id: key.replaceAll(" ", "_") });
  const discard = element("button", { type: "button", textContent: "Discard" });
  discard.dataset.discard = key;
  const buttons = element("div", { className: "buttons" });
  buttons.append(discard);
  card.append(
    element("h2", { textContent: "Not sent, since its item is no longer listed" }),
    element("p", { className: "facts", textContent: draft.about }),
    element("p", { className: "text", dir: "auto", textContent: draft.value }),
    buttons,
  );
  return card;
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches(TYPED)) return;
  const draft = { value: target.value, about: target.getAttribute("aria-label"), page: thisPage() };
  if (target.value) drafts[draftKey(target)] = JSON.stringify(draft);
  else delete drafts[draftKey(target)];
});

document.addEventListener("click", ({ target }) => {
  if (target.dataset.discard) {
    delete drafts[target.dataset.discard];
    restoreDrafts();
  }
  // Leaving a page of fields by a link is cancelling, and the next visit should show what is stored.
  if (target.closest("a")) all("form.fields").forEach(forgetDrafts);
});
byId("sign-out")?.addEventListener("submit", () => forgetDrafts());
addEventListener("pageshow", restoreDrafts);
