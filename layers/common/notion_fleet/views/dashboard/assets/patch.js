// These files are joined into one script. Without it, links and forms still work.
"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const BROWSERS_OWN = new Set(["open", "aria-disabled", "data-sought", "tabindex"]);

// Changes only what differs, so that focus, scroll, typed text and open details stay.
// An element with an id is never reused for another.
function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-kept")) {
    if (fresh.firstElementChild) old.replaceChildren(...fresh.childNodes);
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (BROWSERS_OWN.has(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const kind = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? node.getAttribute?.("name") ?? ""}`;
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
