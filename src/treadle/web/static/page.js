// Every page works without this. It keeps the live page fresh, and says that a decision is being carried out.

const live = document.querySelector("[data-refresh]");

async function refresh() {
  if (!document.hidden && getSelection().isCollapsed) {
    const response = await fetch(live.dataset.refresh).catch(() => null);
    document.getElementById("lost").hidden = Boolean(response?.ok);
    if (response?.ok) live.innerHTML = await response.text();
  }
  setTimeout(refresh, 1500);
}
if (live) setTimeout(refresh, 1500);

// Approving runs the checks again, which may take minutes.
addEventListener("submit", (event) => {
  if (event.target.ariaBusy) return event.preventDefault();
  event.target.ariaBusy = "true";
  event.submitter.classList.add("busy");
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
  document.querySelector(".busy")?.classList.remove("busy");
});
