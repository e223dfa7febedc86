// Every page works without this. It decides in place, keeps drafts, refreshes the live page and gives the keys.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const busy = new Map(); // the verb that is being carried out, by its form's key

// Changes only what differs, so that the focus, the scroll position and what is typed all stay.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const keyOf = (node) => node.getAttribute?.("id") ?? node.dataset?.key;
  let cursor = old.firstChild;
  const dropUntil = (end) => {
    while (cursor !== end) old.removeChild((cursor = cursor.nextSibling)?.previousSibling ?? old.lastChild);
  };
  for (const child of [...fresh.childNodes]) {
    let match = cursor;
    while (keyOf(child) && match && keyOf(match) !== keyOf(child)) match = match.nextSibling;
    if (match?.nodeName === child.nodeName && keyOf(match) === keyOf(child)) {
      dropUntil(match);
      cursor = match.nextSibling;
      morph(match, child);
    } else old.insertBefore(child, cursor);
  }
  dropUntil(null);
}

// A draft belongs to its task, on whichever page and in whichever place that is shown.
function dress() {
  for (const form of all("form[data-key]")) {
    const box = one("textarea", form), draft = sessionStorage.getItem(form.dataset.key) ?? "";
    if (box && box.value !== draft) box.value = draft;
    form.ariaBusy = busy.has(form.dataset.key) ? "true" : null;
    for (const button of all("button", form)) button.classList.toggle("busy", busy.get(form.dataset.key) === button.value);
  }
}
addEventListener("input", ({ target }) => target.form?.dataset.key && sessionStorage.setItem(target.form.dataset.key, target.value));
addEventListener("pageshow", dress);

async function load(address, options) {
  const response = await fetch(address, options).catch(() => null);
  const page = response && new DOMParser().parseFromString(await response.text(), "text/html");
  const usable = Boolean(page && one("main", page));
  one("#lost").hidden = usable;
  return usable ? { ok: response.ok, path: new URL(response.url).pathname, page } : null;
}

function show({ page }) {
  const card = document.activeElement.closest("article"), cards = all("article");
  morph(one("main"), one("main", page));
  document.title = page.title;
  if (card && !card.isConnected) cards.slice(cards.indexOf(card)).find((next) => next.isConnected)?.focus({ preventScroll: true });
}

addEventListener("submit", async (event) => {
  const form = event.target, key = form.dataset.key;
  if (!key) return;
  event.preventDefault();
  if (busy.has(key)) return;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  busy.set(key, event.submitter.value); // approving runs the checks again, which may take minutes
  dress();
  const answer = await load(form.getAttribute("action"), { method: "POST", body });
  busy.delete(key);
  if (answer?.ok && sessionStorage.getItem(key) === body.get("text")) sessionStorage.removeItem(key);
  if (answer) one("#toast").replaceChildren(...all(answer.ok ? "#toast > *" : "main [role=alert]", answer.page));
  if (answer?.ok && answer.path !== location.pathname) return location.assign(answer.path);
  const now = answer && (answer.ok ? answer : await load(location.href));
  if (now?.ok) show(now);
  dress();
});
one("#toast").addEventListener("click", ({ target }) => target.closest("button, pre") || one("#toast").replaceChildren());

async function refresh() {
  const now = !document.hidden && getSelection().isCollapsed && (await load(location.href));
  if (now?.ok) show(now);
  setTimeout(refresh, 1500);
}
if (one("[data-refresh]")) setTimeout(refresh, 1500);

addEventListener("keydown", (event) => {
  const card = document.activeElement.closest("article");
  if (event.isComposing || event.altKey) return;
  if (event.target.matches("textarea, input")) {
    if (event.key === "Escape") card ? card.focus() : event.target.blur();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) one("button", event.target.form).click();
    return;
  }
  const move = (step) => {
    const cards = all("article"), next = cards[card ? cards.indexOf(card) + step : 0];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: next.offsetHeight > innerHeight ? "start" : "nearest" });
  };
  // Only the card that has the focus is decided, and a key that is held down decides one.
  const press = (selector) => card && !event.repeat && one(selector, card)?.click();
  const action = {
    j: () => move(1),
    k: () => move(-1),
    o: () => press(card && one("[data-open]", card) ? "[data-open]" : "a"),
    a: () => press("[value=approve]"),
    r: () => press("[value=reject]"),
    n: () => card && one("textarea", card)?.focus(),
    "/": () => one("header input").focus(),
    Escape: () => one("#toast").replaceChildren(),
  }[event.key];
  if (action && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    action();
  }
});
