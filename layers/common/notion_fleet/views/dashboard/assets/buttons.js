// Sends a button's form in place. Each press counts once, and for what was under it.
const SETTLE_MS = 600, REACH_PX = 12, NOTICE_MS = 12_000, REFUSAL_MS = 30_000, NOTICES = 3;
let pointer = null;
for (const name of ["pointermove", "pointerdown"]) {
  addEventListener(name, (event) => (pointer = event), { capture: true, passive: true });
}

function underPointer() {
  if (!pointer) return [];
  const { clientX: x, clientY: y } = pointer;
  return all("button, a, summary").filter((control) => {
    const box = control.getBoundingClientRect();
    const isNear = Math.max(box.left - x, x - box.right, box.top - y, y - box.bottom) < REACH_PX;
    return box.width && isNear;
  });
}

function release(control) {
  setTimeout(() => control.removeAttribute("aria-disabled"), SETTLE_MS);
}

// A control that has just moved under the pointer was not aimed at, so it takes no press for a
// moment. The second half of a double click would otherwise land on the next item.
function withSteadyPointer(change) {
  const before = new Set(underPointer());
  change();
  // The rest of this task may still scroll or redraw.
  queueMicrotask(() => {
    for (const control of underPointer()) {
      if (before.has(control) || control.hasAttribute("aria-disabled")) continue;
      control.setAttribute("aria-disabled", "true");
      release(control);
    }
  });
}

addEventListener("click", (event) => {
  if (!event.target.closest("[aria-disabled]")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, { capture: true });

function say(notice) {
  const notices = byId("notices");
  withSteadyPointer(() => {
    notices.append(notice);
    while (notices.children.length > NOTICES) notices.firstElementChild.remove();
  });
  const leave = () => (notice.matches(":focus-within") ? setTimeout(leave, 1000) : withSteadyPointer(() => notice.remove()));
  setTimeout(leave, notice.matches(".refused") ? REFUSAL_MS : NOTICE_MS);
}

function refusal(text) {
  return Object.assign(document.createElement("div"), { className: "notice refused", textContent: text });
}

async function send(form, body) {
  const page = await fetchPage(location.href, { method: "POST", body });
  const notice = page?.querySelector("#notices .notice");
  const hasSecret = page?.querySelector("#secret > *");
  if (notice && !notice.matches(".refused")) {
    forgetDrafts(form);
    form.reset();
    all("#notices .refused").forEach((each) => each.remove());
  }
  if (notice) form.closest(".notice")?.remove();
  show(page);
  const invalid = byId(idOf(form))?.querySelector("[aria-invalid]");
  if (invalid) return invalid.focus(); // its message stands beside it
  if (hasSecret) byId("secret").firstElementChild.focus();
  const cause = page?.getElementById("cause")?.textContent;
  say(notice ?? refusal(cause ?? "That was not confirmed. Look whether it was done, and then try again."));
}

document.addEventListener("submit", (event) => {
  const form = event.target, button = form.querySelector("button");
  if (!form.matches("[data-action]")) return;
  event.preventDefault();
  if (button.hasAttribute("aria-disabled")) return;
  button.setAttribute("aria-disabled", "true");
  const body = new URLSearchParams(new FormData(form));
  inTurn(() => send(form, body).finally(() => release(button)));
});

// A press that waits for its turn would be lost with the page.
addEventListener("beforeunload", (event) => {
  if (all("form[data-action] [aria-disabled]").length > 1 && queued > 1) event.preventDefault();
});
