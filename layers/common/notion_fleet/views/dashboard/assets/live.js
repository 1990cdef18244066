// Keeps the page current, and says so when it is not.
const REFRESH_MS = 20_000, WAITING_REFRESH_MS = 2_000, WAITING_FOR_MS = 600_000;
const STALE_MS = 45_000, GIVE_UP_MS = 30_000;
const live = byId("live"), openedAt = Date.now();
let updatedAt = openedAt, askedAt = openedAt, title = document.title, failure = null;
let queue = Promise.resolve(), queued = 0;

// Requests go one at a time, so that no press is dropped and no old reply is drawn over a new one.
function inTurn(work) {
  queued++;
  return (queue = queue.then(work).catch(reportError).finally(() => queued--));
}

// Gives the reply as a document, or null if there was none.
async function fetchPage(url, options = {}) {
  try {
    const response = await fetch(url, { ...options, signal: AbortSignal.timeout(GIVE_UP_MS) });
    return new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return null;
  }
}

function show(page) {
  askedAt = Date.now();
  if (page?.getElementById("sign-in")) return location.reload();
  const fresh = page?.getElementById("live");
  if (fresh) redraw(page, fresh);
  else failure = page?.getElementById("cause")?.textContent ?? "It did not answer.";
  showAge();
}

function redraw(page, fresh) {
  const focused = document.activeElement, around = focused.closest("#live section")?.id;
  const pathOf = (element) => element.dataset.address.split("?")[0];
  const isAnotherPage = pathOf(fresh) !== pathOf(live);
  // The server does not know the schedule that is being typed, so its preview stays.
  if (byId("next-runs")) fresh.querySelector("#next-runs")?.replaceWith(byId("next-runs").cloneNode(true));
  withSteadyPointer(() => patch(live, fresh));
  [title, updatedAt, failure] = [page.title, Date.now(), null];
  if (isAnotherPage) {
    history.replaceState(null, "", live.dataset.address);
    patch(document.querySelector("nav"), page.querySelector("nav"));
    scrollTo(0, 0);
  }
  restoreDrafts();
  if (around && document.activeElement !== focused) {
    const place = focused.isConnected ? focused : byId(around) ?? live.querySelector("section[tabindex]");
    place?.focus({ preventScroll: true });
  }
}

const refresh = () => inTurn(async () => show(await fetchPage(location.href)));

function showAge() {
  const age = Date.now() - updatedAt, seconds = Math.floor(age / 1000);
  const span = seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`;
  const isStale = "refreshes" in live.dataset && (failure !== null || age > STALE_MS);
  const heading = failure ? "The fleet cannot be reached" : "This page is out of date";
  const write = (id, text) => byId(id).textContent === text || (byId(id).textContent = text);
  write("age", `Updated ${span} ago`);
  write("stale-heading", isStale ? heading : "");
  write("stale-cause", isStale ? `${failure ?? ""} What you see below may no longer be true.` : "");
  byId("stale").hidden = !isStale;
  document.body.classList.toggle("stale", isStale);
  document.title = isStale ? `${heading} · notion-fleet` : title;
}

// A tab that nobody sees costs nothing, and its title says that it is out of date.
function tick() {
  showAge();
  const awaitsFirstRun = live.querySelector("[data-waiting]") && Date.now() - openedAt < WAITING_FOR_MS;
  const isDue = Date.now() - askedAt >= (awaitsFirstRun ? WAITING_REFRESH_MS : REFRESH_MS);
  if ("refreshes" in live.dataset && !document.hidden && !queued && isDue) refresh();
}
document.addEventListener("visibilitychange", tick);
setInterval(tick, 1000);
showAge();
