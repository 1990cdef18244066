// The small controls: longer lists, finding an agent, a schedule's preview, copying, confirming.
const TYPING_MS = 200;
let typingTimer;

function showMore(link, then) {
  const section = link.closest("section"), listed = all(".entries > li", section).length;
  history.replaceState(null, "", link.href + location.hash);
  refresh().then(() => then(all(".entries > li", section)[listed]));
}

function focusOn(entry) {
  entry?.setAttribute("tabindex", "-1");
  entry?.focus();
}

// An alert links to a run, which may be older than those that are listed at first.
function seekRun() {
  if (!location.hash.startsWith("#run-")) return;
  const run = byId(decodeURIComponent(location.hash.slice(1))), more = byId("more-runs");
  if (!run) return more && showMore(more, (first) => first && seekRun());
  run.dataset.sought = "";
  run.querySelector("details")?.setAttribute("open", "");
  run.scrollIntoView({ block: "center" });
}

async function preview(field) {
  const typed = field.value;
  const page = await fetchPage(`${field.dataset.preview}?${new URLSearchParams({ schedule: typed })}`);
  const fresh = page?.getElementById("next-runs");
  if (fresh && field.value === typed && byId("next-runs")) patch(byId("next-runs"), fresh);
}

function find(field) {
  const url = new URL(location);
  if (field.value) url.searchParams.set("find", field.value);
  else url.searchParams.delete("find");
  history.replaceState(null, "", url);
  refresh();
}

async function copy(button) {
  const text = button.parentElement.querySelector("pre");
  getSelection().selectAllChildren(text);
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  } catch {
    // The text is selected, so it can be copied by hand.
  }
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-dismiss]")) withSteadyPointer(() => byId("secret").replaceChildren());
  const question = target.closest(".confirm > summary")?.parentElement;
  if (question) {
    event.preventDefault();
    withSteadyPointer(() => question.toggleAttribute("open"));
  }
  if (target.matches("a[data-more]") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    showMore(target, focusOn);
  }
});

document.addEventListener("input", ({ target }) => {
  const react = target.matches("[data-preview]") ? preview : target.matches("[data-filter]") && find;
  if (!react) return;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(react, TYPING_MS, target);
});
addEventListener("hashchange", seekRun);
seekRun();
