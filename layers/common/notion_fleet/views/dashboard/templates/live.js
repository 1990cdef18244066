// Keeps the page current, and says so when it is not. Without it, links and forms still work.
"use strict";
const REFRESH_MS = 20_000, STALE_MS = 45_000, GIVE_UP_MS = 30_000;
const byId = (id) => document.getElementById(id);
let updatedAt = Date.now(), askedAt = updatedAt, title = document.title;
let failure = null, newest = 0, loading = 0, acting = false, noticeTimer;

// Changes only what differs, so that focus, scroll, typed text and open details stay.
function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const kind = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
  const spare = new Map();
  for (const child of old.childNodes) spare.set(kind(child), [...(spare.get(kind(child)) ?? []), child]);
  const pairs = [...fresh.childNodes].map((child) => [spare.get(kind(child))?.shift(), child]);
  for (const gone of [...spare.values()].flat()) gone.remove();
  let next = old.firstChild;
  for (const [kept, child] of pairs) {
    if (kept) patch(kept, child);
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? child, next);
  }
}

function show(page) {
  const focused = document.activeElement, around = focused.closest("#live section")?.id;
  patch(byId("live"), page.getElementById("live"));
  [title, updatedAt, failure] = [page.title, Date.now(), null];
  showAge();
  if (around && document.activeElement !== focused) {
    (focused.isConnected ? focused : byId(around) ?? byId("verdict")).focus({ preventScroll: true });
  }
}

function showAge() {
  const age = Date.now() - updatedAt, seconds = Math.floor(age / 1000);
  const span = seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`;
  const isStale = failure !== null || age > STALE_MS;
  const heading = failure ? "The fleet cannot be reached" : "This page is out of date";
  const write = (id, text) => byId(id).textContent === text || (byId(id).textContent = text);
  write("age", `Updated ${span} ago`);
  write("stale-heading", isStale ? heading : "");
  write("stale-cause", isStale ? `${failure ?? ""} What you see below may no longer be true.` : "");
  byId("stale").hidden = !isStale;
  document.body.classList.toggle("stale", isStale);
  document.title = isStale ? `${heading} · notion-fleet` : title;
}

function say(text, isRefusal) {
  Object.assign(byId("notice"), { textContent: text, className: isRefusal ? "refused" : "" });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").textContent = ""), isRefusal ? 30_000 : 10_000);
}

async function load(options = {}) {
  const own = ++newest;
  askedAt = Date.now();
  loading++;
  let page = null;
  try {
    const response = await fetch(location.href, { ...options, signal: AbortSignal.timeout(GIVE_UP_MS) });
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    // No answer, which is shown below as any other that is not the page.
  }
  loading--;
  if (page?.getElementById("sign-in")) location.reload();
  else if (page?.getElementById("live")) {
    if (own === newest) show(page);
  } else if (own === newest) {
    failure = page?.getElementById("cause")?.textContent ?? "It did not answer.";
    showAge();
  }
  return page;
}

document.addEventListener("submit", async (event) => {
  if (!event.target.matches(".action")) return;
  event.preventDefault();
  if (acting) return;
  acting = true;
  say("Working…");
  const page = await load({ method: "POST", body: new URLSearchParams(new FormData(event.target)) });
  const notice = page?.getElementById("notice");
  acting = false;
  if (notice) say(notice.textContent, notice.className);
  else say("That was not confirmed. It is safe to try again.", true);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-in-place]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.href);
  load();
});

// A tab that nobody sees costs nothing, and its title says that it is out of date.
function tick() {
  showAge();
  if (!document.hidden && !loading && Date.now() - askedAt >= REFRESH_MS) load();
}
document.addEventListener("visibilitychange", tick);
setInterval(tick, 1000);
showAge();
